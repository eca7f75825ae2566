// The types that distances can have, and the two ways in which a graph can have none.
#pragma once

#include <devarray/devarray.cuh>

#include <limits>
#include <string>

namespace examples {

namespace da = devarray;

template <class T>
concept distance_type = std::same_as<T, std::uint8_t> || std::same_as<T, std::uint16_t> ||
                        std::same_as<T, std::int32_t> || std::same_as<T, std::int64_t> ||
                        std::same_as<T, float> || std::same_as<T, double>;

/// The distance where there is no path. Two of them add up without overflow, bytes being added in
/// 16 bits.
template <distance_type T>
inline constexpr T unreachable =
    std::floating_point<T> ? std::numeric_limits<T>::infinity()
                           : T(std::numeric_limits<T>::max() / (sizeof(T) == 1 ? 1 : 2));

class negative_cycle : public da::error {
 public:
  explicit negative_cycle(da::index_t which)
      : da::error("node " + std::to_string(which) + " is on a negative cycle"), on_cycle(which) {}

  da::index_t on_cycle;  ///< One of its nodes.
};

/// A weight or a distance that its type can't hold.
class distance_overflow : public da::error {
 public:
  using da::error::error;
};

/// What the kernels leave in their `cycle` argument if they find none.
inline constexpr da::index_t no_cycle = -1;

}  // namespace examples
