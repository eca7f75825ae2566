// An operand whose elements are computed from their positions, several at a time, as random draws
// are. Being an operand, it is computed once however often a formula mentions it.
#pragma once

#include <devarray/engine/device_operand.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

template <class Source>
__device__ typename Source::value_type pick_from(const typename Source::group& made, unsigned i) {
  auto value = made[0];
  DEVARRAY_UNROLL
  for (unsigned k = 1; k < Source::count; ++k) value = i == k ? made[int(k)] : value;
  return value;
}

/// It makes a whole group for the one element, and is kept out of the way of the usual case.
template <class Source>
__device__ __attribute__((noinline)) typename Source::value_type generate_one(source_key key,
                                                                              std::uint64_t at) {
  return pick_from<Source>(Source::make(key, at / Source::count), at % Source::count);
}

template <class Source, std::signed_integral Offset, int Rank>
struct device_operand<const generated<Source>, Offset, Rank> {
  template <int Width, int Unroll>
  using fragment_type = results<typename Source::value_type, Width, Unroll>;

  device_operand(const plan& /*in*/, const mapping& values, index_t /*width*/)
      : origin(values.origin), step(values), key(values.key) {}

  __device__ auto at(const coordinates<Rank>& place, int i) const {
    return generate_one<Source>(key, origin + step.to(place, i));
  }

  template <int W, int U>
  __device__ void load(const patch<W, U, Rank>& from, fragment_type<W, U>& to) const {
    constexpr int shared = W < Source::count ? W : Source::count;  // Neighbours from one group.
    const auto offsets = offsets_in(from, step);
    DEVARRAY_UNROLL
    for (int k = 0; k < W * U; k += shared) {
      const int u = k / W;
      const int i = k % W;
      const auto first = static_cast<std::uint64_t>(origin + offsets(u, i));
      if (step.neighbour == 1 && first % shared == 0) {
        const auto made = Source::make(key, first / Source::count);
        const auto skipped = static_cast<unsigned>(first % Source::count / shared * shared);
        DEVARRAY_UNROLL
        for (int j = 0; j < shared; ++j) to(u, i + j) = pick_from<Source>(made, skipped + j);
      } else {
        DEVARRAY_UNROLL
        for (int j = i; j < i + shared; ++j)
          to(u, j) = generate_one<Source>(key, origin + offsets(u, j));
      }
    }
  }

  template <int W, int U>
  __device__ void load_whole(const patch<W, U, Rank>& from, fragment_type<W, U>& to) const {
    load(from, to);
  }

  index_t origin;
  steps<Offset, Rank> step;
  source_key key;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail
