// Picks a launch configuration by timing it.
#pragma once

#include <devarray/launch/launch.cuh>
#include <devarray/launch/stand_ins.cuh>
#include <devarray/runtime/order/event.cuh>

#include <initializer_list>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

template <class T>
concept configuration = std::same_as<T, launch_config> || std::same_as<T, fitted_config>;

template <class R>
concept configurations = requires(const R& all) {
  requires configuration<std::remove_cvref_t<decltype(all.begin()[0])>>;
  all.size();
};

inline launch_config settings_of(const launch_config& config) { return config; }
inline launch_config settings_of(const fitted_config& fitted) { return fitted.wanted().config; }

/// Which of `count` runs takes least, where `time(k)` does the `k`th once. They take turns, so that
/// a drift in the clock favours none, and those far behind drop out. The first wins a tie.
template <std::invocable<std::size_t> Time>
std::size_t fastest(std::size_t count, const Time& time) {
  constexpr int most_rounds = 15;
  constexpr double enough_seconds = 0.05;
  constexpr double far_behind = 1.5;

  std::vector<double> least(count, std::numeric_limits<double>::infinity());
  std::size_t best = 0;
  for (int round = 0; round < most_rounds; ++round) {
    const double to_beat = least[best];
    // The first round also loads the kernel, so every one runs a second time.
    if (round > 1 && (round * to_beat > enough_seconds || to_beat == 0)) break;
    for (std::size_t k = 0; k < count; ++k) {
      if (round > 1 && least[k] > far_behind * to_beat) continue;
      least[k] = std::min(least[k], time(k));
      if (least[k] < least[best]) best = k;
    }
  }
  return best;
}

DEVARRAY_BEGIN_PER_LIBRARY

struct runnable_candidate {
  std::size_t position;
  raw_config raw;
};

/// Throws `launch_error`, with the first one's reason, if the device can run none.
template <configurations Candidates>
std::vector<runnable_candidate> runnable(const config_resolver& resolver,
                                         const Candidates& candidates) {
  std::vector<runnable_candidate> found;
  std::string reason;
  for (std::size_t k = 0; k < candidates.size(); ++k) {
    try {
      found.push_back({k, resolver.resolve(candidates.begin()[k])});
    } catch (const launch_error& refusal) {
      if (k == 0) reason = refusal.what();
    }
  }
  if (!found.empty()) return found;
  throw launch_error("the device can run none of the candidates. The first: " + reason);
}

template <configurations Candidates, class... Params, class... Args>
std::size_t tune(void (*kernel)(Params...), const Candidates& candidates, Args&... arguments) {
  if (candidates.size() == 0) throw launch_error("autotune is given no candidates");
  const call_site where = settings_of(*candidates.begin()).where;
  refuse_in_capture("autotune", where);

  stand_ins copies;  // It outlives the operation that uses it.
  operation op(where);
  const auto tried = runnable(config_resolver(op, address_of(kernel)), candidates);
  event start(where);
  event stop(where);

  const auto time_with = [&](const Params&... values) {
    return fastest(tried.size(), [&](std::size_t k) {
      // Before every run, since a kernel that appends may be safe to run only once.
      copies.refresh(op);
      start.record({}, where);
      if (!tried[k].raw.is_empty()) raw_launch(op, kernel, tried[k].raw, values...);
      stop.record({}, where);
      const double seconds = start.elapsed(stop, where).count();
      return is_simulated ? 0 : seconds;
    });
  };
  return [&]<std::size_t... Is, class... Ps>(std::index_sequence<Is...>, type_list<Ps...>,
                                             auto&... each) {
    (copies.note<Ps>(op, Is + 1, each), ...);
    copies.allocate(op);
    return tried[time_with(copies.parameter<Ps>(op, Is + 1, each)...)].position;
  }(std::index_sequence_for<Args...>(), type_list<Params...>(), arguments...);
}

DEVARRAY_END_PER_LIBRARY

}  // namespace detail

DEVARRAY_BEGIN_PER_LIBRARY

/// Times `kernel` under each of the `candidates` that the device can run, and returns the fastest.
/// The kernel writes to copies, so the arrays stay as they are. It waits. The simulator, which has
/// no times to give, returns the first that can run.
///
/// Throws `launch_error` if none can, and whatever `launch` throws for the arguments.
template <class... Params, detail::configurations Candidates, class... Args>
[[nodiscard]] auto autotune(void (*kernel)(Params...), const Candidates& candidates,
                            Args&&... arguments) {
  if constexpr (detail::all_suit(detail::type_list<Params...>(), detail::type_list<Args&...>())) {
    return candidates.begin()[detail::tune(kernel, candidates, arguments...)];
  }
}

template <class... Params, detail::configuration Config = launch_config, class... Args>
[[nodiscard]] Config autotune(void (*kernel)(Params...), std::initializer_list<Config> candidates,
                              Args&&... arguments) {
  return autotune(kernel, std::span<const Config>(candidates), arguments...);
}

DEVARRAY_END_PER_LIBRARY

}  // namespace devarray::inline DEVARRAY_ABI
