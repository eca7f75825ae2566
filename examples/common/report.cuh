// What every example prints, and how it checks its result.
#pragma once

#include <devarray/devarray.cuh>

#include <chrono>
#include <cstdio>
#include <stdexcept>
#include <string>

namespace examples {

namespace da = devarray;

/// A default size. The simulator's is smaller, so that a run ends in seconds.
constexpr da::index_t default_size(da::index_t on_gpu, da::index_t simulated) {
  return da::is_simulated ? simulated : on_gpu;
}

inline std::string back_end() {
  return "back end: " + da::current_device().name +
         (da::is_simulated ? " (its timings say nothing about a GPU)" : "");
}

inline void print_back_end() { std::puts(back_end().c_str()); }

/// One call of `fn` by the host's clock, with whatever it queued on the device.
template <std::invocable Fn>
double wall_seconds(Fn fn) {
  da::synchronize();
  const auto start = std::chrono::steady_clock::now();
  fn();
  da::synchronize();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The median of repeated calls on a GPU. The simulator has nothing to warm up, and gets one.
template <std::invocable Fn>
double device_seconds(Fn fn) {
  return da::is_simulated ? wall_seconds(fn) : da::benchmark(fn).median.count();
}

/// `work` is in units, and `unit` names a billion of them a second.
inline std::string rate_line(const std::string& what, double seconds, double work,
                             const char* unit) {
  std::array<char, 128> line{};
  std::snprintf(line.data(), line.size(), "  %-38s %10.3f ms %10.2f %s", what.c_str(),
                seconds * 1e3, seconds > 0 ? work / seconds / 1e9 : 0, unit);
  return line.data();
}

inline void print_rate(const std::string& what, double seconds, double work, const char* unit) {
  std::puts(rate_line(what, seconds, work, unit).c_str());
}

/// Throws unless `is_right(i)` for every `i` below `count`.
template <std::predicate<da::index_t> IsRight>
void verify(const std::string& what, da::index_t count, IsRight is_right) {
  for (da::index_t i = 0; i < count; ++i) {
    if (!is_right(i)) {
      throw std::runtime_error("wrong result from " + what + " at element " + std::to_string(i));
    }
  }
}

/// False for a NaN.
inline bool is_close(double value, double expected, double tolerance) {
  return std::abs(value - expected) <= tolerance;
}

}  // namespace examples
