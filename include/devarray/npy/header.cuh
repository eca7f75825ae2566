// The .npy header: a magic string, a version, a length and a Python dict.
#pragma once

#include <devarray/core/number.cuh>
#include <devarray/npy/file.cuh>

#include <algorithm>
#include <bit>
#include <cctype>
#include <charconv>
#include <vector>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

/// bfloat16 and complex halves have no NumPy type.
template <class T>
concept npy_element =
    (real_number<T> && !std::same_as<T, __nv_bfloat16> && sizeof(T) <= 8) ||
    (complex_number<T> && std::floating_point<typename T::value_type> && sizeof(T) <= 16);

template <npy_element T>
inline constexpr char npy_kind = std::same_as<T, bool> ? 'b'
                                 : complex_number<T>   ? 'c'
                                 : real_float<T>       ? 'f'
                                 : std::is_signed_v<T> ? 'i'
                                                       : 'u';

/// NumPy's name for a type, such as "float32".
inline std::string dtype_name(char kind, std::size_t item_size) {
  if (kind == 'b') return "bool";
  const char* family = kind == 'c'   ? "complex"
                       : kind == 'f' ? "float"
                       : kind == 'i' ? "int"
                                     : "uint";
  return concat(family, 8 * item_size);
}

}  // namespace detail

/// What a .npy file holds.
struct npy_header {
  std::string dtype;  ///< NumPy's name for the element type, such as "float32".
  std::size_t item_size = 0;
  std::vector<index_t> shape;
  bool fortran_order = false;
  bool big_endian = false;
  int version = 0;

  /// The number of elements.
  [[nodiscard]] index_t size() const {
    index_t count = 1;
    for (const index_t extent : shape) count *= extent;
    return count;
  }

  /// Whether it loads as `T`.
  template <detail::npy_element T>
  [[nodiscard]] bool holds() const {
    return dtype == detail::dtype_name(detail::npy_kind<T>, sizeof(T));
  }
};

namespace detail {

static_assert(std::endian::native == std::endian::little, "CUDA's hosts are little-endian");

inline constexpr std::string_view npy_magic = "\x93NUMPY";
inline constexpr std::size_t npy_max_header_bytes = std::size_t{1} << 20;

inline std::string shape_text(const std::vector<index_t>& extents) {
  return tuple_text(extents.data(), static_cast<int>(extents.size()));
}

/// Whether the extents are 0 or more, with a size in bytes that fits an `index_t`.
inline bool is_valid_shape(const std::vector<index_t>& extents, std::size_t item_size) {
  auto bytes = static_cast<index_t>(item_size);
  return std::ranges::none_of(extents, [&](index_t extent) {
    return extent < 0 || __builtin_mul_overflow(bytes, std::max<index_t>(extent, 1), &bytes);
  });
}

/// A file, or a member of an archive.
template <class In>
concept npy_source = requires(In& in, void* to) {
  { in.read(to, 1) } -> std::same_as<bool>;
  { in.bytes_left() } -> std::same_as<std::size_t>;
  in.fail("why");
};

/// Reads `{'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }`, with the keys in any order.
template <npy_source In>
class npy_dict_parser {
 public:
  npy_dict_parser(std::string_view text, const In& source) : rest_(text), source_(source) {}

  void parse_into(npy_header& header) {
    std::vector<std::string_view> missing{"descr", "fortran_order", "shape"};
    expect("{");
    while (!accept("}")) {
      const std::string_view key = quoted();
      if (std::erase(missing, key) == 0)
        malformed("'descr', 'fortran_order' or 'shape', once each");
      expect(":");
      if (key == "descr") {
        descr(header);
      } else if (key == "shape") {
        header.shape = extents();
      } else {
        header.fortran_order = accept("True");
        if (!header.fortran_order && !accept("False")) malformed("True or False");
      }
      if (!accept(",") && !rest_.starts_with('}')) malformed("',' or '}'");
    }
    skip_space();
    if (!rest_.empty()) malformed("nothing more");
    if (!missing.empty()) source_.fail("its header has no '", missing.front(), "'");
  }

 private:
  void descr(npy_header& header) {
    if (accept("["))
      source_.fail("it holds records (a structured dtype): save each field by itself");
    const std::string_view given = quoted();
    std::string_view code = given;
    header.big_endian = code.starts_with('>');
    if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);

    if (code == "O") source_.fail("it holds pickled Python objects, which only Python can load");
    code = spelled_by_size(code);
    if (code.empty()) {
      source_.fail("its dtype '", printable(given),
                   "' isn't supported: only bool, integers, float16 to float64, complex64 and "
                   "complex128 are");
    }
    header.item_size = std::stoul(std::string(code.substr(1)));
    header.dtype = dtype_name(code[0], header.item_size);
  }

  /// NumPy writes "f4", but reads its other names for a type too.
  static std::string_view spelled_by_size(std::string_view name) {
    constexpr std::array<std::array<std::string_view, 4>, 14> names{
        {{"b1", "?", "bool", "bool_"},
         {"i1", "b", "int8", "byte"},
         {"i2", "h", "int16", "short"},
         {"i4", "i", "int32", "intc"},
         {"i8", "q", "int64", "l"},
         {"u1", "B", "uint8", "ubyte"},
         {"u2", "H", "uint16", "ushort"},
         {"u4", "I", "uint32", "uintc"},
         {"u8", "Q", "uint64", "L"},
         {"f2", "e", "float16", "half"},
         {"f4", "f", "float32", "single"},
         {"f8", "d", "float64", "double"},
         {"c8", "F", "complex64", "csingle"},
         {"c16", "D", "complex128", "cdouble"}}};
    for (const auto& spellings : names) {
      if (std::ranges::find(spellings, name) != spellings.end()) return spellings[0];
    }
    return {};
  }

  std::vector<index_t> extents() {
    std::vector<index_t> values;
    expect("(");
    while (!accept(")")) {
      const auto [end, status] =
          std::from_chars(rest_.data(), rest_.data() + rest_.size(), values.emplace_back());
      if (status != std::errc()) malformed("an extent below 2^63");
      rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
      accept("L");  // Python 2 wrote long integers so.
      if (!accept(",") && !rest_.starts_with(')')) malformed("',' or ')'");
    }
    return values;
  }

  std::string_view quoted() {
    skip_space();
    const auto end = rest_.find_first_of("'\"") == 0 ? rest_.find(rest_[0], 1) : rest_.npos;
    if (end == rest_.npos) malformed("a quoted string");
    return std::exchange(rest_, rest_.substr(end + 1)).substr(1, end - 1);
  }

  void skip_space() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\n"), rest_.size()));
  }

  bool accept(std::string_view token) {
    skip_space();
    const bool found = rest_.starts_with(token);
    if (found) rest_.remove_prefix(token.size());
    return found;
  }

  void expect(std::string_view token) {
    if (!accept(token)) malformed(concat("'", token, "'"));
  }

  [[noreturn]] void malformed(std::string_view expected) const {
    source_.fail("its header is malformed: expected ", expected, " at \"", printable(rest_), "\"");
  }

  static std::string printable(std::string_view text) {
    std::string shown(text.substr(0, 24));
    std::ranges::replace_if(shown, [](unsigned char c) { return std::isprint(c) == 0; }, '?');
    return shown;
  }

  std::string_view rest_;
  const In& source_;
};

/// Leaves `in` at the first element, and has checked that the last is there.
template <npy_source In>
npy_header read_npy_header(In& in) {
  std::string start(npy_magic.size() + 2, '\0');
  if (!in.read(start.data(), start.size()) || !start.starts_with(npy_magic)) {
    in.fail(start.starts_with("PK") ? "it is a zip archive, such as .npz: open it with load_npz"
                                    : "it isn't a .npy file: it doesn't begin with \\x93NUMPY");
  }
  npy_header header;
  header.version = static_cast<unsigned char>(start[npy_magic.size()]);
  if (header.version < 1 || header.version > 3 || start.back() != 0) {
    in.fail("its format version is ", header.version, ".", static_cast<unsigned char>(start.back()),
            ", and only 1.0, 2.0 and 3.0 are known");
  }

  std::uint32_t length = 0;
  if (!in.read(&length, header.version == 1 ? 2 : 4) || length > in.bytes_left()) {
    in.fail("it is truncated inside its header");
  }
  if (length > npy_max_header_bytes) {
    in.fail("its header of ", length, " bytes is above the limit of ", npy_max_header_bytes);
  }
  std::string text(length, '\0');
  if (!in.read(text.data(), length)) in.fail("it is truncated inside its header");
  if (text.ends_with('\r')) in.fail("its line endings were converted, which damages a binary file");
  npy_dict_parser<In>(text, in).parse_into(header);

  if (!is_valid_shape(header.shape, header.item_size)) {
    in.fail("no array can have its shape ", shape_text(header.shape));
  }
  const std::size_t promised = static_cast<std::size_t>(header.size()) * header.item_size;
  if (const std::size_t held = in.bytes_left(); held < promised) {
    in.fail("it is truncated: ", header.dtype, " of shape ", shape_text(header.shape), " takes ",
            promised, " bytes, but it holds ", held);
  }
  return header;
}

/// Version 1.0, with the data starting on a multiple of 64 bytes.
inline std::string npy_header_text(char kind, std::size_t item_size,
                                   const std::vector<index_t>& extents) {
  std::string dict =
      concat("{'descr': '", item_size == 1 ? "|" : "<", std::string(1, kind), item_size,
             "', 'fortran_order': False, 'shape': ", shape_text(extents), ", }");
  const std::size_t preamble = npy_magic.size() + 4;
  dict.append(63 - (preamble + dict.size()) % 64, ' ') += '\n';
  return std::string(npy_magic) +
         std::string{1, 0, static_cast<char>(dict.size() % 256),
                     static_cast<char>(dict.size() / 256)} +
         dict;
}

}  // namespace detail
}  // namespace devarray::inline DEVARRAY_ABI
