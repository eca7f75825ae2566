// One step as an expression. Written whole it runs the step kernel, and inside a larger formula it
// fuses as a function of each cell's indices.
#pragma once

#include <devarray/stencil/fields.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// A step's rule and arrays.
template <class Rule>
struct pending_step {
  static constexpr int N = Rule::rank;

  /// Writes every cell of `out`, which overlaps nothing that is read.
  template <class... Outs>
  void write(const std::array<operand, Rule::fields>& out, const std::vector<held_use>& tables,
             const call_site& where) const {
    const box<N> cells{{}, input.over.extents()};
    if (cells.size() == 0) return;
    operation op(where);
    plan work(input.over.extents());
    work.add_outputs(op, out);
    work.add_inputs(op, {}, tables);
    announce(work);

    const slab<N, Rule::fields> to{out, cells};
    stencil_output<N, Outs...> output;
    to.locate_all(output);
    const step_plan<N> threads(cells, arrays & to.addresses(cells.extents()),
                               op.context().limits.multiprocessors);
    launch_schedule(op, "stencil", work, step_kernel<Rule, decltype(output)>(threads, where),
                    {threads.blocks, stencil_tuning::step_block}, input, output, threads);
  }

  stencil_input<Rule> input;
  addressing arrays;
};

template <class Rule>
struct step_fn {
  using value_type = typename Rule::template value<0>;

  template <std::same_as<index_t>... Places>
  __device__ value_type operator()(Places... places) const {
    const indices<Rule::rank> at(places...);
    const stencil_input<Rule>& in = step.input;
    bool is_plain = true;
    unrolled<Rule::rank>([&](int axis) {
      is_plain &= at[axis] >= Rule::radius && at[axis] < in.over[axis].extent() - Rule::radius;
    });
    if (is_plain) {
      return Rule::template pick<0, value_type>(in.apply([&](auto n) {
        const auto& from = nth<n.value>(in.from);
        return neighbourhood<typename Rule::template element<n.value>, Rule::rank>{
            from.find(at), from.strides, at};
      }));
    }
    bundle<value_type> stepped;
    step_near_edge<1>(in, at, &stepped);
    return nth<0>(stepped);
  }

  /// For `run`. False if `work` is a view of the step, or is broadcast.
  template <class Out, int M, class Term>
  bool try_whole(const operand& out, const shape<M>& extents, const Term& work,
                 const call_site& where) const {
    if constexpr (M == Rule::rank) {
      if (extents != step.input.over.extents()) return false;
      for (int axis = 0; axis < M; ++axis) {
        if (!same_elements(work.body.operands[axis], index_term(extents, axis).body.operands[0]))
          return false;
      }
      const std::vector<held_use>& tables = work.body.side.tables;
      write_through<Out>(reads_from(out.span(extents), tables), extents, out, where,
                         [&](const operand& to) { step.template write<Out>({to}, tables, where); });
    }
    return M == Rule::rank;
  }

  pending_step<Rule> step;
};

/// The step of a rule that returns a tuple, for `eval` or `explain`.
template <class Rule>
class [[nodiscard]] step_tuple {
 public:
  using is_lazy_tuple = void;

  step_tuple(const pending_step<Rule>& step, std::vector<held_use> tables)
      : step_(step), tables_(std::move(tables)) {}
  step_tuple(step_tuple&&) noexcept = default;

  auto evaluate(const call_site& where) && {
    return [&]<std::size_t... Is>(std::index_sequence<Is...>) {
      std::tuple results{device_array<typename Rule::template value<Is>, Rule::rank>(
          step_.input.over.extents(), where)...};
      step_.template write<typename Rule::template value<Is>...>(
          {access::of(std::get<Is>(results)).to_operand(where)...}, tables_, where);
      return results;
    }(std::make_index_sequence<Rule::fields>());
  }

 private:
  pending_step<Rule> step_;
  std::vector<held_use> tables_;
};

template <class Rule, class... Ts>
auto step_expression(const bounded_rule<Rule>& stepped,
                     const device_array<const Ts, Rule::rank>&... arrays) {
  require_one_shape({}, arrays.shape()...);
  const shape<Rule::rank> extents = std::get<0>(std::tie(arrays...)).shape();
  const typename bounded_rule<Rule>::sources from{{access::of(arrays).to_operand({})...},
                                                  {{}, extents}};
  const pending_step<Rule> step{stepped.reading(extents, from), from.addresses(extents)};
  std::vector<held_use> tables;
  tables.reserve(Rule::arrays);
  for (const operand& array : from.arrays)
    tables.push_back({array.owner, {array.span(extents), access_mode::read}});

  if constexpr (Rule::returns_tuple) {
    return step_tuple<Rule>(step, std::move(tables));
  } else {
    return [&]<int... Axes>(std::integer_sequence<int, Axes...>) {
      auto made = combine<false>({}, step_fn<Rule>{step}, index_term(extents, Axes)...);
      made.body.side.tables = std::move(tables);
      return to_expression(std::move(made));
    }(std::make_integer_sequence<int, Rule::rank>());
  }
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif
