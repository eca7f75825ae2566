// Elements in a thread's registers.
#pragma once

#include <devarray/core/basics.cuh>

#include <algorithm>
#include <bit>

namespace devarray::inline DEVARRAY_ABI::detail {

/// An array with no values yet. The union spares `T` a default constructor.
template <class T, int Count>
struct uninitialised {
  DEVARRAY_HOST_DEVICE uninitialised() {}  // NOLINT(modernize-use-equals-default): it'd be deleted.
  union {
    T values[Count];
  };
};

/// Neighbours that move in one access.
template <class T, int Width>
struct alignas(Width > 1 && std::has_single_bit(Width * sizeof(T)) ? Width * sizeof(T) : alignof(T))
    pack : uninitialised<T, Width> {};

inline constexpr int max_access_bytes = 16;

template <class... Ts>
inline constexpr std::size_t largest_size = std::max({std::size_t{1}, sizeof(Ts)...});

/// Elements in one access: as many as make the widest type's access 16 bytes.
template <class... Ts>
inline constexpr int pack_width = ((max_access_bytes % sizeof(Ts) == 0) && ...)
                                      ? max_access_bytes / static_cast<int>(largest_size<Ts...>)
                                      : 1;

}  // namespace devarray::inline DEVARRAY_ABI::detail
