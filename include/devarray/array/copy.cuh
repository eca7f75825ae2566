// Copies and fills, on any strides.
#pragma once

#include <devarray/array/handle.cuh>
#include <devarray/core/scalar.cuh>
#include <devarray/engine/map/map.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// `out`, as the target of values of shape `extents`.
template <class T, int N, int M>
operand target_of(const handle<T, N>& out, const shape<M>& extents, const call_site& where) {
  require_distinct_elements(out.layout, where);
  broadcast(layout<M>{extents, {}}, out.layout.extents, where);
  return out.to_operand(where);
}

/// Converts and broadcasts. The two may overlap.
template <class To, int N, class From, int M>
void copy_elements(const handle<To, N>& to, const handle<From, M>& from, const call_site& where) {
  constexpr bool converts = !std::same_as<To, From>;
  using read = std::conditional_t<converts, From, copied_t<From>>;
  using written = std::conditional_t<converts, To, read>;
  map<written>(to.layout.extents, target_of(to, from.layout.extents, where),
               copy_of<read>(from.to_operand(where)), where);
}

template <class T, int N>
void fill_elements(const handle<T, N>& to, const T& value, const call_site& where) {
  map_disjoint<T>(to.layout.extents, target_of(to, shape<0>(), where),
                  bound_formula<scalar_node<T>>(scalar_node<T>{{}, value}), where);
}

/// A contiguous copy in new memory, on the array's device.
template <class T, int N>
handle<T, N> duplicate(const handle<T, N>& source, const call_site& where) {
  if (!source.owner) return {{}, source.layout};
  const device_scope scope(source.owner->context().id, where);
  auto copy = handle<T, N>::allocate(source.layout.extents, where);
  map_disjoint<copied_t<T>>(source.layout.extents, copy.to_operand(where),
                            copy_of<copied_t<T>>(source.to_operand(where)), where);
  return copy;
}

}  // namespace devarray::inline DEVARRAY_ABI::detail
