// Reads a .npy file's elements into C order and the host's byte order.
#pragma once

#include <devarray/array/host_array.cuh>
#include <devarray/npy/header.cuh>

#include <span>

namespace devarray::inline DEVARRAY_ABI::detail {

/// Turns a file's bytes into C++'s values.
template <npy_element T>
void to_native(std::span<T> values, const npy_header& header) {
  if constexpr (std::same_as<T, bool>) {  // NumPy takes any byte but 0 as true. C++ takes only 1.
    for (bool& value : values) value = reinterpret_cast<const unsigned char&>(value) != 0;
  }
  constexpr std::size_t word = complex_number<T> ? sizeof(T) / 2 : sizeof(T);
  const auto bytes = std::as_writable_bytes(values);
  for (auto at = bytes.begin(); header.big_endian && at != bytes.end(); at += word)
    std::reverse(at, at + word);
}

template <npy_element T>
void require_dtype(const npy_source auto& in, const npy_header& header) {
  if (header.holds<T>()) return;
  in.fail("it holds ", header.dtype, ", not ", dtype_name(npy_kind<T>, sizeof(T)),
          ": load it as that, and convert with astype");
}

/// On the host, since the rank is known only at run time.
template <class T>
host_array<T> fortran_to_c_order(const host_array<T>& values, const std::vector<index_t>& extents) {
  std::vector<index_t> strides(extents.size(), 1);
  for (std::size_t axis = 1; axis < extents.size(); ++axis) {
    strides[axis] = strides[axis - 1] * extents[axis - 1];
  }
  host_array<T> reordered(values.size());
  std::vector<index_t> position(extents.size(), 0);
  index_t source = 0;
  for (T& value : reordered) {
    value = values[source];
    for (std::size_t axis = extents.size(); axis-- > 0;) {
      source += strides[axis];
      if (++position[axis] < extents[axis]) break;
      source -= std::exchange(position[axis], 0) * strides[axis];
    }
  }
  return reordered;
}

/// `count` rows from `first`, along the first axis. In Fortran order they are a run in each column.
template <npy_element T>
host_array<T> read_npy_rows(file& in, npy_header header, index_t first, index_t count) {
  require_dtype<T>(in, header);
  const index_t rows = header.shape.empty() ? 1 : std::exchange(header.shape[0], count);
  host_array<T> values(header.size());
  if (values.size() == 0) return values;
  const index_t runs = header.fortran_order && count < rows ? values.size() / count : 1;
  const index_t run = values.size() / runs;
  for (index_t k = 0; k < runs; ++k) {
    in.skip(static_cast<std::size_t>((k == 0 ? first : rows - count) * (run / count)) * sizeof(T));
    if (!in.read(values.data() + k * run, static_cast<std::size_t>(run) * sizeof(T))) {
      in.fail("it shrank while it was being read");
    }
  }
  to_native<T>(values, header);
  return header.fortran_order ? fortran_to_c_order(values, header.shape) : std::move(values);
}

template <npy_element T>
host_array<T> read_npy_elements(file& in, const npy_header& header) {
  return read_npy_rows<T>(in, header, 0, header.shape.empty() ? 1 : header.shape[0]);
}

template <int N>
shape<N> npy_shape(const npy_source auto& in, const npy_header& header) {
  if (header.shape.size() != N) {
    in.fail("its shape ", shape_text(header.shape), " has rank ", header.shape.size(), ", not ", N);
  }
  shape<N> extents;
  for (int k = 0; const index_t extent : header.shape) extents[k++] = extent;
  return extents;
}

}  // namespace devarray::inline DEVARRAY_ABI::detail
