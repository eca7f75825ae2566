#pragma once

#include <devarray/runtime/order/event.cuh>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <vector>

namespace devarray::inline DEVARRAY_ABI {

/// The time of one call.
struct timing {
  using duration = std::chrono::duration<double>;
  duration median;
  duration min;
  duration mean;
  duration stddev;
};

namespace detail {

/// A template, so that only a program that calls `benchmark` compiles the sort.
template <std::same_as<double> Seconds>
timing summarize(std::vector<Seconds> seconds) {
  std::sort(seconds.begin(), seconds.end());
  const std::size_t count = seconds.size();
  double mean = 0;
  double variance = 0;
  for (const double sample : seconds) mean += sample / static_cast<double>(count);
  for (const double sample : seconds) {
    variance += (sample - mean) * (sample - mean) / static_cast<double>(count);
  }
  return {.median = timing::duration((seconds[(count - 1) / 2] + seconds[count / 2]) / 2),
          .min = timing::duration(seconds.front()),
          .mean = timing::duration(mean),
          .stddev = timing::duration(std::sqrt(variance))};
}

}  // namespace detail

/// Warms up, then times `fn` with events on the current stream, and waits. Short calls are timed in
/// batches of about a millisecond; slow ones get fewer samples, and at least three.
template <std::invocable Fn>
timing benchmark(Fn&& fn, const detail::call_site& where = detail::call_site::current()) {
  static_assert(
      !requires { typename std::invoke_result_t<Fn>::is_lazy; },
      "this function returns an expression without running it: wrap it in da::eval");
  constexpr double batch_seconds = 1e-3;
  constexpr double total_seconds = 0.1;

  event start(where);
  event stop(where);
  const auto time = [&](int count) {
    start.record({}, where);
    for (int i = 0; i < count; ++i) static_cast<void>(fn());
    stop.record({}, where);
    return start.elapsed(stop, where).count();
  };
  time(1);  // Loads the kernels and fills the pool.
  const double estimate = std::max(time(1), 1e-6);
  const int calls = static_cast<int>(std::ceil(batch_seconds / estimate));
  const auto samples = std::clamp(total_seconds / (estimate * calls), 3.0, 25.0);

  std::vector<double> seconds(static_cast<std::size_t>(samples));
  for (double& sample : seconds) sample = time(calls) / calls;
  return detail::summarize(std::move(seconds));
}

}  // namespace devarray::inline DEVARRAY_ABI
