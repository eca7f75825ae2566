// DLPack's binary layout, under names of our own, so that a program needs no dlpack.h and may still
// include any library's copy of it. Records cross to and from its types as bytes.
#pragma once

#include <devarray/core/number.cuh>
#include <devarray/core/text.cuh>

#include <cstring>

struct DLManagedTensor;
struct DLManagedTensorVersioned;

namespace devarray::inline DEVARRAY_ABI::detail::dlpack {

// NOLINTNEXTLINE(performance-enum-size): DLPack fixes it.
enum class device_kind : std::int32_t { cpu = 1, cuda = 2, pinned = 3, managed = 13 };

enum class number_kind : std::uint8_t {
  signed_integer = 0,
  unsigned_integer = 1,
  floating = 2,
  bfloat = 4,
  complex = 5,
  boolean = 6
};

struct data_type {
  number_kind kind;
  std::uint8_t bits;
  std::uint16_t lanes;

  friend bool operator==(const data_type&, const data_type&) = default;

  /// NumPy's name, where it has one.
  friend std::string to_text(const data_type& type) {
    const std::string size = concat(int{type.bits}, type.lanes == 1 ? "" : concat("x", type.lanes));
    switch (type.kind) {
      case number_kind::signed_integer: return "int" + size;
      case number_kind::unsigned_integer: return "uint" + size;
      case number_kind::floating: return "float" + size;
      case number_kind::bfloat: return "bfloat" + size;
      case number_kind::complex: return "complex" + size;
      case number_kind::boolean: return size == "8" ? "bool" : "bool" + size;
    }
    return concat("DLPack's type ", static_cast<int>(type.kind), " of ", size, " bits");
  }
};

template <class T>
concept element =
    (real_number<T> && sizeof(T) <= 8) ||
    (complex_number<T> && !std::same_as<typename T::value_type, __nv_bfloat16> && sizeof(T) <= 16);

template <element T>
inline constexpr data_type type_of{std::same_as<T, bool>            ? number_kind::boolean
                                   : std::same_as<T, __nv_bfloat16> ? number_kind::bfloat
                                   : complex_number<T>              ? number_kind::complex
                                   : real_float<T>                  ? number_kind::floating
                                   : std::is_signed_v<T>            ? number_kind::signed_integer
                                                                    : number_kind::unsigned_integer,
                                   8 * sizeof(T), 1};

struct tensor {
  void* data;
  device_kind place = device_kind::cuda;
  std::int32_t device;
  std::int32_t rank;
  data_type type;
  const index_t* extents;
  const index_t* strides;  ///< Null means C order.
  std::uint64_t byte_offset;
};

template <class Managed>
concept managed_tensor =
    std::same_as<Managed, DLManagedTensor> || std::same_as<Managed, DLManagedTensorVersioned>;

template <managed_tensor Managed>
struct record;

template <>
struct record<DLManagedTensor> {
  tensor contents;
  void* manager;
  void (*deleter)(DLManagedTensor*);
};

struct version {
  std::uint32_t major = 1;
  std::uint32_t minor = 0;
};

inline constexpr std::uint64_t read_only_flag = 1;

template <>
struct record<DLManagedTensorVersioned> {
  version abi;
  void* manager;
  void (*deleter)(DLManagedTensorVersioned*);
  std::uint64_t flags;
  tensor contents;
};

/// The first bytes of a foreign record, as a `Part`.
template <class Part, managed_tensor Managed>
Part read(const Managed* foreign) {
  Part part{};
  std::memcpy(static_cast<void*>(&part), static_cast<const void*>(foreign), sizeof part);
  return part;
}

}  // namespace devarray::inline DEVARRAY_ABI::detail::dlpack
