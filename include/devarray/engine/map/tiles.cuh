// The elementwise kernel for inputs that are transposed against the output. A block reads such an
// input's tile along the input's rows, turns it in shared memory, and writes along the output's.
#pragma once

#include <devarray/engine/map/kernel.cuh>
#include <devarray/engine/team.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// An element of more than 16 bytes fills most of a memory sector by itself.
template <class... Inputs>
concept tileable = bytes_of<Inputs...> > 0 && largest_size<Inputs...> <= max_access_bytes;

template <class... Inputs>
inline constexpr int tile_size = map_tuning::tile_threads * map_tuning::tile_depth<Inputs...>;

/// Moves the axis along which an input is transposed to second place, and says whether the first
/// two then fill tiles of `size` elements.
inline bool arrange_tiles(plan& work, index_t size) {
  const int crossing = work.crossing_axis(0);
  if (crossing == 0) return false;
  work.swap_axes(1, crossing);
  const index_t width = work.extents[0];
  const index_t height = work.extents[1];
  return std::min(width, height) >= map_tuning::least_tile_side && width * height > size / 4;
}

/// The elements of a tile that one thread visits: from (x, y), in steps of (dx, dy).
struct tile_walk {
  int x;
  int y;
  int dx;
  int dy;
  int count;  ///< Those inside the array. It may be negative, or more than the tile has.
};

/// Tiles lie on axes 0 (x) and 1 (y). Their sides are powers of two, and at most a block's threads.
template <int Rank>
struct tile_space {
  /// As square as the array allows.
  tile_space(const plan& work, int size)
      : width(static_cast<int>(work.extents[0])), height(static_cast<int>(work.extents[1])) {
    const int bits = bits_for(size);
    const int most = map_tuning::tile_thread_bits;
    const int wanted = std::min(bits_for(width), std::max(bits / 2, bits - bits_for(height)));
    x_bits = std::clamp(wanted, bits - most, most);
    y_bits = bits - x_bits;
    pitch = (1 << y_bits) + std::max(warp_size >> x_bits, 1);
    tiles.rank = work.kept.count;
    for (int axis = 0; axis < work.kept.count && axis < Rank; ++axis) {
      const unsigned side = 1U << (axis == 0 ? x_bits : axis == 1 ? y_bits : 0);
      tiles.extents[axis] = divisor(ceil_div(static_cast<unsigned>(work.extents[axis]), side));
      blocks *= tiles.extents[axis].value;
    }
  }

  /// `elements`, with the leap of the walk that suits it.
  [[nodiscard]] mapping walked(mapping elements, bool turned) const {
    elements.leap =
        elements.strides[turned ? 0 : 1] * (map_tuning::tile_threads >> (turned ? y_bits : x_bits));
    return elements;
  }

  __device__ coordinates<Rank> corner() const {
    coordinates<Rank> place = tiles.split(blockIdx.x);
    place.along[0] <<= x_bits;
    place.along[1] <<= y_bits;
    return place;
  }

  /// With neighbouring threads along y if `turned`, and else along x.
  __device__ tile_walk walk(const coordinates<Rank>& corner, bool turned) const {
    const int columns = width - static_cast<int>(corner.along[0]);
    const int rows = height - static_cast<int>(corner.along[1]);
    const int bits = turned ? y_bits : x_bits;
    const int fast = static_cast<int>(threadIdx.x) & ((1 << bits) - 1);
    const int slow = static_cast<int>(threadIdx.x) >> bits;
    const int step = map_tuning::tile_threads >> bits;
    const int steps =
        (((turned ? columns : rows) - slow - 1) >> (map_tuning::tile_thread_bits - bits)) + 1;
    const int count = fast < (turned ? rows : columns) ? steps : 0;
    return {turned ? slow : fast, turned ? fast : slow, turned ? step : 0, turned ? 0 : step,
            count};
  }

  mixed_radix<unsigned, Rank> tiles;
  unsigned blocks = 1;
  int width;
  int height;
  int x_bits;
  int y_bits;
  int pitch;  ///< Between columns in shared memory, so that neither walk has a bank conflict.
};

template <int Depth, int Rank>
__device__ patch<1, Depth, Rank> patch_of(coordinates<Rank> corner, const tile_walk& walk) {
  if (walk.count <= 0) return {corner, 0};
  corner.along[0] += walk.x;
  corner.along[1] += walk.y;
  return {corner, ~(~0U << (walk.count < Depth ? walk.count : Depth))};
}

/// Hands each value from the thread that visits it on walk `from` to the one that does on `to`.
/// Those outside the array go along too, which spares a test for each.
template <class T, int Depth>
__device__ void turn(fragment<T, 1, Depth>& held, void* memory, int pitch, const tile_walk& from,
                     const tile_walk& to) {
  T* const tile = static_cast<T*>(memory);
  DEVARRAY_UNROLL
  for (int k = 0; k < Depth; ++k)
    tile[from.x * pitch + from.y + k * (from.dx * pitch)] = held(k, 0);
  __syncthreads();
  DEVARRAY_UNROLL
  for (int k = 0; k < Depth; ++k) held(k, 0) = tile[to.x * pitch + to.y + k * to.dy];
}

template <int Rank, class... Inputs>
struct tiled_inputs {
  static constexpr int depth = map_tuning::tile_depth<Inputs...>;
  static constexpr std::size_t tile_bytes =
      (tile_size<Inputs...> + map_tuning::tile_threads) * largest_size<Inputs...>;

  device_inputs<int, Rank, Inputs...> all;
  bool is_turned[sizeof...(Inputs)];
};

template <int Rank, class Formula, class Out, class Inputs>
__global__ void __launch_bounds__(map_tuning::tile_threads)
    map_tiles_kernel(tile_space<Rank> space, Formula formula, Out out, Inputs inputs) {
  constexpr int depth = Inputs::depth;
  alignas(max_access_bytes) __shared__ unsigned char tile[Inputs::tile_bytes];

  const coordinates<Rank> corner = space.corner();
  const tile_walk straight = space.walk(corner, false);
  const tile_walk turned = space.walk(corner, true);
  const auto mine = patch_of<depth>(corner, straight);
  const auto crosswise = patch_of<depth>(corner, turned);
  typename decltype(inputs.all)::template fragments<1, depth> held;
  await_previous_kernel();

  // Load every input along its own rows.
  for_each_member(held, [&](auto i, auto& values) {
    auto from = mine;
    if (inputs.is_turned[i.value]) from = crosswise;
    nth<i.value>(inputs.all.operands).load(from, values);
  });

  // Turn those that are transposed, one after another through the same memory.
  bool tile_in_use = false;
  for_each_member(held, [&](auto i, auto& values) {
    if constexpr (requires { values.packs; }) {
      if (!inputs.is_turned[i.value]) return;
      if (tile_in_use) __syncthreads();
      turn(values, tile, space.pitch, turned, straight);
      tile_in_use = true;
    }
  });

  out.store(mine, compute(formula, held, mine));
}

/// `work` must fit 31 bits, and have passed `arrange_tiles`.
template <int Rank, class Out, class... Inputs, class Formula, std::size_t... Is>
void launch_map_tiles(const operation& op, const plan& work, const Formula& formula,
                      std::index_sequence<Is...> /*inputs*/) {
  const tile_space<Rank> space(work, tile_size<Inputs...>);
  const bool is_turned[] = {work.input(Is).is_denser(1, 0)...};
  const mapping walked[] = {space.walked(work.input(Is), is_turned[Is])...};
  launch_schedule(op, "map in turned tiles", work,
                  map_tiles_kernel<Rank, Formula, device_operand<Out, int, Rank>,
                                   tiled_inputs<Rank, Inputs...>>,
                  {.grid = space.blocks, .block = map_tuning::tile_threads}, space, formula,
                  {work, space.walked(work.output(), false), 1},
                  {{work, walked, 1}, {is_turned[Is]...}});
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif
