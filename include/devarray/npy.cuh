// NumPy's .npy files: versions 1 to 3, either byte order, C or Fortran order. Every function throws
// `io_error` with the path and the cause.
#pragma once

#include <devarray/devarray.cuh>
#include <devarray/npy/elements.cuh>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

template <class X>
concept has_shape = requires(const X& x) { detail::to_shape(x.shape()); };

}  // namespace detail

/// Reads the header alone, and checks that the file is as long as it says.
[[nodiscard]] inline npy_header npy_info(
    const std::filesystem::path& path,
    const detail::call_site& where = detail::call_site::current()) {
  detail::file in(path, "rb", path.string(), where);
  return detail::read_npy_header(in);
}

/// Loads a file of this element type and rank onto the current device, in C order.
template <detail::npy_element T, int N = 1>
[[nodiscard]] device_array<T, N> load_npy(
    const std::filesystem::path& path,
    const detail::call_site& where = detail::call_site::current()) {
  detail::file in(path, "rb", path.string(), where);
  const npy_header header = detail::read_npy_header(in);
  const shape<N> extents = detail::npy_shape<N>(in, header);
  return to_device(detail::read_npy_elements<T>(in, header), extents, where);
}

/// Reads only these rows of the first axis. Throws `index_error` unless their step is 1.
template <detail::npy_element T, int N = 1>
  requires(N > 0)
[[nodiscard]] device_array<T, N> load_npy(
    const std::filesystem::path& path, const range& rows,
    const detail::call_site& where = detail::call_site::current()) {
  detail::file in(path, "rb", path.string(), where);
  const npy_header header = detail::read_npy_header(in);
  shape<N> extents = detail::npy_shape<N>(in, header);
  const auto [first, count, step] = rows.within(extents[0]);
  if (step != 1)
    throw index_error(detail::concat("rows are loaded in steps of 1, not ", step), where);
  extents[0] = count;
  return to_device(detail::read_npy_rows<T>(in, header, first, count), extents, where);
}

/// Loads a file of any rank as one axis, in C order. `npy_info` gives its shape.
template <detail::npy_element T>
[[nodiscard]] device_array<T> load_npy_flat(
    const std::filesystem::path& path,
    const detail::call_site& where = detail::call_site::current()) {
  detail::file in(path, "rb", path.string(), where);
  return to_device(detail::read_npy_elements<T>(in, detail::read_npy_header(in)), where);
}

/// Saves the elements, in C order, under a shape of up to 64 axes that is known only at run time.
/// Throws `shape_error` if the sizes differ.
template <detail::npy_element T, int N>
void save_npy(const std::filesystem::path& path, const host_array<T, N>& array,
              const std::vector<index_t>& extents,
              const detail::call_site& where = detail::call_site::current()) {
  npy_header header;
  header.shape = extents;
  if (extents.size() > 64 || !detail::is_valid_shape(extents, sizeof(T)) ||
      header.size() != array.size()) {
    throw shape_error(detail::concat("can't save ", array.size(), " elements under shape ",
                                     detail::shape_text(extents)),
                      where);
  }
  const std::string text = detail::npy_header_text(detail::npy_kind<T>, sizeof(T), extents);
  const auto write = [&](detail::file& out) {
    out.write(text.data(), text.size());
    out.write(array.data(), static_cast<std::size_t>(array.size()) * sizeof(T));
  };
  detail::replace_file(path, write, where);
}

template <detail::on_device X>
void save_npy(const std::filesystem::path& path, X&& x, const std::vector<index_t>& extents,
              const detail::call_site& where = detail::call_site::current()) {
  save_npy(path, std::forward<X>(x).copy_to_host(where), extents, where);
}

/// Saves a device array, an expression or a `host_array`, and waits. It writes through a temporary
/// file, so a failure leaves the old one.
template <detail::has_shape X>
void save_npy(const std::filesystem::path& path, X&& x,
              const detail::call_site& where = detail::call_site::current()) {
  const auto extents = x.shape();
  save_npy(path, std::forward<X>(x), std::vector<index_t>(extents.begin(), extents.end()), where);
}

}  // namespace devarray::inline DEVARRAY_ABI
