// Takes steps in passes, for a number of them or until the fields settle.
#pragma once

#include <devarray/stencil/fields.cuh>

#include <cmath>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// Steps fields in place, on one GPU or several.
template <class S>
concept stepper = requires(S& runs, index_t steps, int in_pass) {
  runs.require_tolerance(1.0);
  runs.begin();
  { runs.plan(steps) } -> std::same_as<int>;  // The most steps in a pass.
  runs.pass(steps, in_pass);                  // So many passes, of `in_pass` steps each.
  { runs.largest_change() } -> std::same_as<double>;
  runs.end();
};

inline void require_steps(index_t steps, const call_site& where) {
  if (steps < 0) throw error(concat("the number of steps is negative: ", steps), where);
}

inline void require_tolerance(double tolerance, const call_site& where) {
  if (!(tolerance >= 0))
    throw error(concat("the tolerance must be 0 or more, not ", tolerance), where);
}

template <class Rule>
class local_stepper {
 public:
  template <class First, class... Rest>
  local_stepper(const bounded_rule<Rule>& stepped, index_t steps, const call_site& where,
                const First& first, const Rest&... rest)
      : fields_({{}, first.shape()}, where, access::of(first), access::of(rest)...),
        stepped_(stepped),
        job_(job_for(stepped, first.shape(), where)),
        where_(where) {
    require_steps(steps, where);
  }

  void require_tolerance(double tolerance) const { detail::require_tolerance(tolerance, where_); }
  void begin() { fields_.prepare(); }

  int plan(index_t steps) {
    schedule_ = stencil_schedule<Rule>::best(job_, steps, where_);
    return schedule_.depth();
  }

  void pass(index_t count, int steps) {
    if (job_.cells.size() == 0) return;
    const auto take = [&](index_t passes) {
      for (; passes > 0; --passes, fields_.swap())
        schedule_.run(stepped_, fields_.current(), fields_.next(), steps, where_);
    };
    // The host can't launch passes as fast as a small grid takes them. An even number ends in the
    // arrays that it began with.
    constexpr int replayed = stencil_tuning::passes_in_graph;
    if (count >= stencil_tuning::least_passes_for_graph &&
        schedule_.cost() < stencil_cost::host_bound && !in_capture()) {
      const graph passes = capture([&] { take(replayed); }, where_);
      for (; count >= replayed; count -= replayed) passes.launch({}, where_);
    }
    take(count);
  }

  [[nodiscard]] double largest_change() const { return fields_.largest_change(); }
  void end() { fields_.bring_home(); }

 private:
  stencil_fields<Rule> fields_;
  const bounded_rule<Rule>& stepped_;
  stencil_job<Rule::rank> job_;
  stencil_schedule<Rule> schedule_{job_};
  call_site where_;
};

/// What steps an array of this type. `mpi.cuh` adds its own.
template <class Array, class Rule>
struct stepper_for : std::type_identity<local_stepper<Rule>> {};

/// Takes `steps` in `passes` passes, each as deep as it can be.
template <stepper Stepper>
void take_passes(Stepper& runs, index_t steps, index_t passes, int depth) {
  const index_t full = depth == 1 ? passes : std::min(passes, (steps - passes) / (depth - 1));
  runs.pass(full, depth);
  if (full == passes) return;
  const index_t singles = passes - full - 1;
  runs.pass(1, static_cast<int>(steps - full * depth - singles));
  runs.pass(singles, 1);
}

template <stepper Stepper>
void iterate(Stepper& runs, index_t steps) {
  if (steps == 0) return;
  runs.begin();
  // An even number of passes ends in the user's arrays, with no copy.
  const int depth = runs.plan(std::max(steps - 1, index_t{1}));
  const index_t passes = ceil_div<index_t>(steps, depth);
  take_passes(runs, steps, passes + (passes < steps ? passes % 2 : 0), depth);
  runs.end();
}

/// Measures the change at the last step of each batch. A batch goes half way to where the change's
/// rate of decay says that it will cross the tolerance, and adds at most an eighth to the steps.
template <stepper Stepper>
index_t iterate_until(Stepper& runs, double tolerance, index_t most_steps, const call_site& where) {
  runs.require_tolerance(tolerance);
  refuse_in_capture("iterate_until", where);
  if (most_steps == 0) return 0;
  runs.begin();
  index_t steps = 0;
  double change = INFINITY;
  for (index_t batch = 1; steps < most_steps && change >= tolerance;) {
    const int depth = runs.plan(batch - 1);
    take_passes(runs, batch - 1, ceil_div<index_t>(batch - 1, depth), depth);
    runs.pass(1, 1);
    steps += batch;
    const double before = std::exchange(change, runs.largest_change());
    const double decay = std::log(before / change) / static_cast<double>(batch);
    const double to_go = decay > 0 ? std::log(change / tolerance) / decay : INFINITY;
    const index_t longest = std::min(4 + steps / 8, most_steps - steps);
    batch =
        to_go >= 2 ? static_cast<index_t>(std::min(to_go / 2, static_cast<double>(longest))) : 1;
  }
  runs.end();
  if (std::isnan(change))
    throw error(concat("a field has a NaN after ", steps, steps == 1 ? " step" : " steps"), where);
  return steps;
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif
