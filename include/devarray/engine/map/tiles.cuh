// The elementwise kernel for inputs that are transposed against the output. A block reads such an
// input's tile along the input's rows, turns it in shared memory, and writes along the output's.
#pragma once

#include <devarray/engine/map/kernel.cuh>

#include <cstring>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// An element of more than 16 bytes fills most of a memory sector by itself.
template <class... Inputs>
concept tileable = sizeof...(Inputs) > 0 && ((sizeof(Inputs) <= max_access_bytes) && ...);

template <class... Inputs>
inline constexpr int tile_size = map_tuning::tile_threads * map_tuning::tile_depth<Inputs...>;

template <class... Inputs>
bool fills_tiles(index_t width, index_t height) {
  return std::min(width, height) >= map_tuning::least_tile_side &&
         width * height > tile_size<Inputs...> / 4;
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
  mixed_radix<unsigned, Rank> tiles;
  int width;
  int height;
  int x_bits;
  int y_bits;
  int pitch;  ///< Between columns in shared memory, so that neither walk has a bank conflict.

  __device__ map_position<Rank> corner() const {
    map_position<Rank> position = tiles.split(blockIdx.x);
    position.along[0] <<= x_bits;
    position.along[1] <<= y_bits;
    return position;
  }

  /// With neighbouring threads along y if `turned`, and else along x.
  __device__ tile_walk walk(const map_position<Rank>& corner, bool turned) const {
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
};

template <class T, int Rank>
struct tile_operand {
  map_array<T, Rank> array;
  bool turned;

  /// Calls `visit(k, element)` for this thread's elements of the tile.
  template <int Depth, class Visit>
  __device__ void for_each(const map_position<Rank>& corner, const tile_walk& walk,
                           const Visit& visit) const {
    if (walk.count <= 0) return;
    T* const first = array.at(corner) + (walk.x * array.strides[0] + walk.y * array.strides[1]);
    // It overflows only if no second element is inside, and then isn't used.
    const auto step = static_cast<int>(unsigned(walk.dx) * unsigned(array.strides[0]) +
                                       unsigned(walk.dy) * unsigned(array.strides[1]));
    if (walk.count >= Depth) {
#  pragma unroll
      for (int k = 0; k < Depth; ++k) visit(k, first[index_t{step} * k]);
    } else {
#  pragma unroll
      for (int k = 0; k < Depth - 1; ++k) {
        if (k < walk.count) visit(k, first[index_t{step} * k]);
      }
    }
  }
};

/// Hands each value from the thread that visits it on walk `from` to the one that does on `to`.
/// Those outside the array go along too, which spares a test for each.
template <class T, int Depth>
__device__ void turn(uninitialised<T, Depth>& held, T* tile, int pitch, const tile_walk& from,
                     const tile_walk& to) {
#  pragma unroll
  for (int k = 0; k < Depth; ++k)
    tile[from.x * pitch + from.y + k * (from.dx * pitch)] = held.values[k];
  __syncthreads();
#  pragma unroll
  for (int k = 0; k < Depth; ++k) held.values[k] = tile[to.x * pitch + to.y + k * to.dy];
}

template <int Rank, class F, class Out, class... Inputs>
__global__ void __launch_bounds__(map_tuning::tile_threads)
    map_tiles_kernel(tile_space<Rank> space, F f, tile_operand<Out, Rank> out,
                     tile_operand<const Inputs, Rank>... inputs) {
  constexpr int depth = map_tuning::tile_depth<Inputs...>;
  constexpr std::size_t slots = tile_size<Inputs...> + map_tuning::tile_threads;
  alignas(max_access_bytes) __shared__ unsigned char tile[slots * largest_size<Inputs...>];

  const map_position<Rank> corner = space.corner();
  const tile_walk straight = space.walk(corner, false);
  const tile_walk turned = space.walk(corner, true);
  await_previous_kernel();

  [&](uninitialised<Inputs, depth>... held) {
    // Load every input along its own rows.
    (memset(static_cast<void*>(held.values), 0, sizeof(held)), ...);
    (inputs.template for_each<depth>(
         corner, space.walk(corner, inputs.turned),
         [&held](int k, const Inputs& value) { held.values[k] = value; }),
     ...);

    // Turn those that are transposed, one after another through the same memory.
    bool tile_in_use = false;
    const auto straighten = [&]<class T>(uninitialised<T, depth>& values) {
      if (tile_in_use) __syncthreads();
      turn(values, reinterpret_cast<T*>(tile), space.pitch, turned, straight);
      tile_in_use = true;
    };
    ((inputs.turned ? straighten(held) : void()), ...);

    out.template for_each<depth>(
        corner, straight, [&](int k, Out& result) { result = convert<Out>(f(held.values[k]...)); });
  }(uninitialised<Inputs, depth>()...);
}

/// `plan` must fit 31 bits, and its first two axes must pass `fills_tiles`.
template <int Rank, class Out, class... Inputs, class F, std::size_t... Is>
void launch_map_tiles(const operation& op, const map_plan<sizeof...(Inputs) + 1>& plan, const F& f,
                      std::index_sequence<Is...> /*inputs*/) {
  const auto width = static_cast<int>(plan.extents[0]);
  const auto height = static_cast<int>(plan.extents[1]);
  const auto bits_for = [](int count) { return int(std::bit_width(unsigned(count - 1))); };

  // As square as the array allows.
  const int bits = bits_for(tile_size<Inputs...>);
  const int most = map_tuning::tile_thread_bits;
  const int wanted = std::min(bits_for(width), std::max(bits / 2, bits - bits_for(height)));
  const int x_bits = std::clamp(wanted, bits - most, most);
  const int y_bits = bits - x_bits;
  tile_space<Rank> space{{static_cast<int>(plan.rank), {}},
                         width,
                         height,
                         x_bits,
                         y_bits,
                         (1 << y_bits) + std::max(warp_size >> x_bits, 1)};

  unsigned blocks = 1;
  for (std::size_t axis = 0; axis < plan.rank && axis < Rank; ++axis) {
    const unsigned side = 1U << (axis == 0 ? x_bits : axis == 1 ? y_bits : 0);
    space.tiles.extents[axis] = divisor(ceil_div(static_cast<unsigned>(plan.extents[axis]), side));
    blocks *= space.tiles.extents[axis].value;
  }
  raw_launch(op, map_tiles_kernel<Rank, F, Out, Inputs...>,
             {.grid = blocks, .block = map_tuning::tile_threads, .mode = launch_mode::early_start},
             space, f, {to_map_array<Out, Rank>(plan.operands[0]), false},
             {to_map_array<const Inputs, Rank>(plan.operands[Is + 1]),
              plan.operands[Is + 1].is_denser(1, 0)}...);
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif
