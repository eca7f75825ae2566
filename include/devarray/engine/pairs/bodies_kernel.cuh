// The pairs kernel for a short inner axis that stays in the result, as a force's components do. A
// thread keeps its own bodies and their sums in registers, and the other bodies stream through
// shared memory.
#pragma once

#include <devarray/engine/pairs/arrange.cuh>
#include <devarray/engine/program.cuh>
#include <devarray/engine/reduce/merge.cuh>
#include <devarray/engine/repeats.cuh>
#include <devarray/kernel/early_start.cuh>
#include <devarray/kernel/shared.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// Axis 0 has the streamed bodies, axis 1 the threads' own, and the last the components.
template <int Rank>
struct bodies_space {
  mixed_radix<unsigned, Rank - 1> blocks;
  unsigned streamed;
  unsigned own;
  int components;
  int outputs;          ///< For each body: its components, or 1.
  bool shares_scalars;  ///< The outcome `repeats_scalars`.
};

/// One body's share of a slot, as shared memory holds it.
template <class T, int Count>
struct alignas(std::min<std::size_t>(std::bit_ceil(Count * sizeof(T)), max_access_bytes)) body_part
    : uninitialised<T, Count> {};

/// Says which slots are `Streamed`, and which are `Flat`: the same for every component.
template <int Width, std::uint64_t Streamed, std::uint64_t Flat, class Each, class... Slots>
struct body_slots;

template <int Width, std::uint64_t Streamed, std::uint64_t Flat, std::size_t... Is, class... Slots>
struct body_slots<Width, Streamed, Flat, std::index_sequence<Is...>, Slots...> {
  static constexpr int width = Width;
  static constexpr std::uint64_t in_memory = ((std::uint64_t{is_in_memory<Slots>} << Is) | ...);
  static constexpr std::uint64_t streamed = Streamed & in_memory;
  static constexpr std::uint64_t flat = Flat;

  template <std::size_t I, class T>
  using part = body_part<T, (Flat >> I & 1U) != 0 ? 1 : Width>;

  /// For each staged body.
  static constexpr std::size_t bytes = (((streamed >> Is & 1U) * sizeof(part<Is, Slots>)) + ...);
};

template <class Slots, int Rank, class Stages, class Outcome, class Inputs, class Reducer,
          class Out>
__global__ void __launch_bounds__(pairs_tuning::bodies_block_size,
                                  pairs_tuning::bodies_blocks(Slots::width))
    bodies_kernel(bodies_space<Rank> space, Stages stages, Outcome outcome, Inputs inputs,
                  Reducer reducer, Out out, part_board board) {
  constexpr int width = Slots::width;
  constexpr unsigned block = pairs_tuning::bodies_block_size;
  constexpr int own_count = pairs_tuning::bodies_in_thread<width>;
  coordinates<Rank> first_home{};
  first_home.template set<0>(space.blocks.split(blockIdx.x));
  const unsigned first_own = (first_home.along[1] * block + threadIdx.x) * own_count;
  const auto has_body = [&](int b) { return first_own + b < space.own; };
  const auto home_of = [&](int b) {
    coordinates<Rank> home = first_home;
    home.along[1] = has_body(b) ? first_own + b : 0;
    return home;
  };

  // Calls `visit(slot number, its staged parts)` for the streamed slots, or else for the thread's
  // own.
  std::byte* const memory = dynamic_shared<std::byte>().data();
  const auto for_each_slot = [&](auto is_streamed, const auto& visit) {
    std::byte* next = memory;
    for_each_member(inputs.operands,
                    [&]<class T>(auto n, const device_operand<const T, index_t, Rank>& input) {
                      if constexpr (is_in_memory<T> &&
                                    ((Slots::streamed >> n.value & 1U) != 0) == is_streamed.value) {
                        using part = typename Slots::template part<n.value, T>;
                        visit(n, input, reinterpret_cast<part*>(next));
                        next += block * sizeof(part);
                      }
                    });
  };
  const auto load = [&]<class T, int Count>(const auto& input, const coordinates<Rank>& corner,
                                            body_part<T, Count>& to) {
    DEVARRAY_UNROLL
    for (int k = 0; k < Count; ++k)
      to.values[k] = input.data[input.step.to(corner) +
                                (k < space.components ? k : 0) * input.step.strides[Rank - 1]];
  };
  typename Inputs::template fragments<width, 1> held[own_count];
  const auto hold = [&]<class T, int Count>(int b, auto n, const body_part<T, Count>& from) {
    DEVARRAY_UNROLL
    for (int k = 0; k < width; ++k) nth<n.value>(held[b])(0, k) = from.values[k % Count];
  };

  // Take this thread's own bodies.
  await_previous_kernel();
  for_each_slot(std::false_type(), [&]<class Part>(auto n, const auto& input, Part* /*staged*/) {
    DEVARRAY_UNROLL
    for (int b = 0; b < own_count; ++b) {
      Part own;
      load(input, home_of(b), own);
      hold(b, n, own);
    }
  });

  results<typename Reducer::state, width, own_count> states;
  states.fill(reducer.identity());
  using formula_type = decltype(Outcome::formula);
  const auto meet = [&](const formula_type& formula, int b, index_t other) {
    const auto first_few = [&](int count) {
      return patch<width, 1, Rank>{home_of(b), has_body(b) ? ~(~0U << count) : 0};
    };
    for_each_member(stages, [&]<class Stage>(auto /*n*/, const Stage& step) {
      step.run(held[b], [&] {
        const auto terms =
            compute(step.formula, held[b], first_few(space.components), typename Stage::wires());
        auto state = step.reducer.identity();
        DEVARRAY_UNROLL
        for (int k = 0; k < width; ++k) {
          if (k == 0 || k < space.components) step.reducer.add(state, terms(0, k), k);
        }
        return finish_few(step.reducer, state, space.components);
      });
    });
    const auto values =
        compute(formula, held[b], first_few(space.outputs), typename Outcome::wires());
    DEVARRAY_UNROLL
    for (int k = 0; k < width; ++k) {
      if ((formula_type::is_pure && carrying<Reducer>) || k < space.outputs)
        reducer.add(states(b, k), values(0, k), other);
    }
  };
  DEVARRAY_ROLLED
  for (unsigned first = blockIdx.y * block; first < space.streamed; first += gridDim.y * block) {
    // Stage the next bodies.
    const unsigned count = space.streamed - first < block ? space.streamed - first : block;
    coordinates<Rank> place = home_of(0);
    place.along[0] = first + threadIdx.x;
    __syncthreads();
    if (threadIdx.x < count) {
      for_each_slot(std::true_type(), [&](auto /*n*/, const auto& input, auto* staged) {
        load(input, place, staged[threadIdx.x]);
      });
    }
    __syncthreads();

    // Meet each of them. Arithmetic is the limit, so a named value is worth a loop of its own.
    const auto meet_all = [&](const formula_type& formula) {
      DEVARRAY_UNROLL_BY(8 / own_count)
      for (unsigned j = 0; j < (has_body(0) ? count : 0); ++j) {
        for_each_slot(std::true_type(),
                      [&]<class Part>(auto n, const auto& /*input*/, const Part* staged) {
                        const Part other = staged[j];
                        DEVARRAY_UNROLL
                        for (int b = 0; b < own_count; ++b) hold(b, n, other);
                      });
        DEVARRAY_UNROLL
        for (int b = 0; b < own_count; ++b) meet(formula, b, first + j);
      }
    };
    if (may_repeat_scalars<formula_type> && space.shares_scalars) {
      meet_all(with_shared_scalars(outcome.formula));
    } else {
      meet_all(outcome.formula);
    }
    DEVARRAY_UNROLL
    for (int k = 0; k < width * own_count; ++k) reducer.flush(states(k / width, k % width));
  }

  // The last block to finish merges the parts, in the order of their numbers.
  const auto for_each_output = [&](const auto& visit) {
    DEVARRAY_UNROLL
    for (int k = 0; k < width * own_count; ++k) {
      const auto slot = [&](index_t part) {
        return ((part * gridDim.x + blockIdx.x) * (width * own_count) + k) * block + threadIdx.x;
      };
      if (has_body(k / width) && k % width < space.outputs)
        visit(k, states(k / width, k % width), slot);
    }
  };
  if (board.parts > 1) {
    for_each_output([&](int /*k*/, const auto& own, const auto& slot) {
      board.post<Reducer>(slot(blockIdx.y), own);
    });
    if (!board.is_last_to_post()) return;
    states.fill(reducer.identity());
    DEVARRAY_UNROLL_BY(4 / own_count)
    for (unsigned part = 0; part < board.parts; ++part) {
      for_each_output([&](int /*k*/, auto& all, const auto& slot) {
        reducer.merge(all, board.read<Reducer>(slot(part)));
      });
    }
  }
  for_each_output([&](int k, const auto& all, const auto& /*slot*/) {
    coordinates<Rank> target = home_of(k / width);
    target.along[Rank - 1] = k % width;
    out.store_at(target, 0, reducer.finish(all, space.streamed));
  });
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif
