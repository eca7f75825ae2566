// The elementwise kernel's constants. The add, sqrt and pulses rows of docs/performance.md were
// measured with them.
#pragma once

#include <devarray/runtime/config.cuh>

#include <algorithm>
#include <cstddef>

namespace devarray::inline DEVARRAY_ABI::detail::map_tuning {

inline constexpr int max_access_bytes = 16;

inline constexpr unsigned block_size = 256;

/// A thread issues this many bytes of loads before it uses one.
inline constexpr std::size_t bytes_in_flight = 32;

/// Elements in one access: as many as make the widest type's access 16 bytes.
template <class... Ts>
inline constexpr int pack_width =
    ((max_access_bytes % sizeof(Ts) == 0) && ...)
        ? max_access_bytes / static_cast<int>(std::max({sizeof(Ts)...}))
        : 1;

/// Packs for each thread. Past 8, the registers cost more than the loads gain.
template <int Width, class... Inputs>
inline constexpr int unroll = static_cast<int>(std::clamp<std::size_t>(
    bytes_in_flight / (sizeof...(Inputs) == 0 ? 16 : Width * (sizeof(Inputs) + ... + 0)), 1, 8));

}  // namespace devarray::inline DEVARRAY_ABI::detail::map_tuning
