// How to lay out a launch: explicitly, or fitted to a shape or to the chip.
#pragma once

#include <devarray/core/layout.cuh>
#include <devarray/runtime/order/stream.cuh>

namespace devarray::inline DEVARRAY_ABI {

/// CUDA's x, y and z from any integers. Unlike `dim3` it doesn't truncate them.
struct dims {
  template <detail::integer X, detail::integer Y = int, detail::integer Z = int>
  constexpr dims(X along_x, Y along_y = 1, Z along_z = 1)
      : x(static_cast<index_t>(along_x)),
        y(static_cast<index_t>(along_y)),
        z(static_cast<index_t>(along_z)) {}

  constexpr dims(const dim3& from) : dims(from.x, from.y, from.z) {}

  friend std::string to_text(const dims& d) { return to_text(indices<3>(d.x, d.y, d.z)); }

  index_t x;
  index_t y;
  index_t z;
};

/// `{blocks, threads}`, or any of the fields by name. A grid with no blocks launches nothing.
struct launch_config {
  dims grid = 1;
  dims block = 1;
  detail::any_index shared_bytes = 0;
  stream_ref stream = {};
  bool cooperative = false;
  std::source_location where = std::source_location::current();
};

/// What `cover` and `saturate` return: a configuration that is completed once the kernel is known.
class fitted_config {
 public:
  struct request {
    bool saturate;
    dims elements = 1;
    bool has_block = false;
    launch_config config;
  };

  explicit fitted_config(const request& wanted) : wanted_(wanted) {}

  /// With this much dynamic shared memory for each block.
  [[nodiscard]] fitted_config with_shared(detail::any_index bytes) const {
    fitted_config changed = *this;
    changed.wanted_.config.shared_bytes = bytes;
    return changed;
  }

  [[nodiscard]] fitted_config on(const stream_ref& stream) const {
    fitted_config changed = *this;
    changed.wanted_.config.stream = stream;
    return changed;
  }

  [[nodiscard]] const request& wanted() const noexcept { return wanted_; }

 private:
  request wanted_;
};

namespace detail {

/// Array order to CUDA's: the last axis goes on x.
template <int N>
dims to_dims(const shape<N>& extents) {
  static_assert(N <= 3, "a grid has three axes: for a higher rank use grid_stride or for_each");
  const auto back = [&](int k) { return k <= N ? extents[N - k] : 1; };
  return {back(1), back(2), back(3)};
}

}  // namespace detail

/// A thread for each element, rounded up to whole blocks, for a kernel that uses `global_index`.
/// The launch throws `launch_error` if no grid is large enough.
template <detail::shape_like S>
[[nodiscard]] fitted_config cover(const S& extents,
                                  const detail::call_site& where = detail::call_site::current()) {
  detail::checked_bytes(detail::to_shape(extents), 1, where);
  return fitted_config({.saturate = false,
                        .elements = detail::to_dims(detail::to_shape(extents)),
                        .config = {.where = where}});
}

/// With a block of the given shape, in array order too.
template <detail::shape_like S>
[[nodiscard]] fitted_config cover(
    const S& extents, const std::type_identity_t<shape<detail::rank_of_shape<S>>>& block,
    const detail::call_site& where = detail::call_site::current()) {
  auto wanted = cover(extents, where).wanted();
  wanted.has_block = true;
  wanted.config.block = detail::to_dims(block);
  return fitted_config(wanted);
}

template <int N>
[[nodiscard]] fitted_config cover(const detail::braced_shape<N>& extents,
                                  const detail::call_site& where = detail::call_site::current()) {
  return cover(detail::to_shape(extents), where);
}

template <int N>
[[nodiscard]] fitted_config cover(const detail::braced_shape<N>& extents,
                                  const std::type_identity_t<shape<N>>& block,
                                  const detail::call_site& where = detail::call_site::current()) {
  return cover(detail::to_shape(extents), block, where);
}

/// As many blocks as the chip holds at once, for a kernel that uses `grid_stride`.
[[nodiscard]] inline fitted_config saturate(
    const detail::call_site& where = detail::call_site::current()) {
  return fitted_config({.saturate = true, .config = {.where = where}});
}

}  // namespace devarray::inline DEVARRAY_ABI
