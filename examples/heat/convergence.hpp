// Runs a solver for a number of steps, or until it settles.
#pragma once

#include "common/progress.hpp"

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>

namespace examples {

template <class S>
concept stepper = requires(S& solver, std::int64_t steps) {
  solver.advance(steps);
  { solver.measured_step() } -> std::same_as<double>;
};

struct settled {
  std::int64_t steps = 0;
  double change = INFINITY;  ///< The largest in the last step.
};

/// Stops at a step whose largest change is below `tolerance`, or after `most` steps.
///
/// That change never grows, so it is measured only now and then: each time half way to where its
/// rate of decay says it will cross. That finds the first such step unless the decay speeds up.
template <stepper Solver>
settled run_until_settled(Solver& solver, double tolerance, std::int64_t most,
                          const progress_fn& report = {}) {
  constexpr std::int64_t longest_batch = 2561;
  settled state;
  for (std::int64_t batch = 1; state.steps < most && !(state.change < tolerance);) {
    solver.advance(batch - 1);
    const double change = solver.measured_step();
    const double decay = std::log(state.change / change) / static_cast<double>(batch);
    const double to_go = decay > 0 ? std::log(change / tolerance) / decay : INFINITY;
    state = {state.steps + batch, change};
    const auto longest =
        static_cast<double>(std::min({2 * batch, longest_batch, most - state.steps}));
    batch = to_go >= 2 ? static_cast<std::int64_t>(std::min(to_go / 2, longest)) : 1;
    if (report && to_go > 0) {
      const auto done = static_cast<double>(state.steps);
      report(done / std::clamp(done + to_go, done, static_cast<double>(most)));
    }
  }
  return state;
}

}  // namespace examples
