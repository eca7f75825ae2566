// Elements in a thread's registers.
#pragma once

#include <devarray/core/basics.cuh>

#include <algorithm>
#include <bit>
#include <cstring>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

/// An array with no values yet. The union spares `T` a default constructor.
template <class T, int Count>
struct uninitialised {
  DEVARRAY_HOST_DEVICE uninitialised() {}  // NOLINT(modernize-use-equals-default): it'd be deleted.
  union {
    T values[Count];
  };
};

inline constexpr int max_access_bytes = 16;

template <class... Ts>
inline constexpr std::size_t largest_size = std::max({std::size_t{1}, sizeof(Ts)...});

/// Elements in one access: as many as make the widest type's access 16 bytes.
template <class... Ts>
inline constexpr int pack_width = ((max_access_bytes % sizeof(Ts) == 0) && ...)
                                      ? max_access_bytes / static_cast<int>(largest_size<Ts...>)
                                      : 1;

template <class T, int Count>
inline constexpr std::size_t pack_alignment =
    std::has_single_bit(Count * sizeof(T)) && Count > 1
        ? std::max(alignof(T), std::min<std::size_t>(Count * sizeof(T), max_access_bytes))
        : alignof(T);

}  // namespace detail

/// Neighbours that move together, in accesses of up to 16 bytes. It starts uninitialised.
template <class T, int Count>
  requires(Count > 0)
struct alignas(detail::pack_alignment<T, Count>) pack : detail::uninitialised<T, Count> {
  DEVARRAY_HOST_DEVICE T& operator[](int i) { return this->values[i]; }
  DEVARRAY_HOST_DEVICE const T& operator[](int i) const { return this->values[i]; }
};

/// Whether a pack of `Count` may start here, as `load_pack` and `store_pack` need.
template <int Count, class T>
DEVARRAY_HOST_DEVICE bool is_pack_aligned(const T* address) {
  return reinterpret_cast<std::uintptr_t>(address) % alignof(pack<T, Count>) == 0;
}

template <int Count, class T>
DEVARRAY_HOST_DEVICE pack<T, Count> load_pack(const T* from) {
  return *reinterpret_cast<const pack<T, Count>*>(from);
}

template <class T, int Count>
DEVARRAY_HOST_DEVICE void store_pack(T* to, const pack<T, Count>& values) {
  *reinterpret_cast<pack<T, Count>*>(to) = values;
}

}  // namespace devarray::inline DEVARRAY_ABI
