// What the tests share.
#pragma once

#include <devarray/devarray.cuh>

#include <catch2/catch_template_test_macros.hpp>
#include <catch2/catch_test_macros.hpp>

#include <iostream>  // conda-forge's Catch2 crashes at start unless something includes it.
#include <numeric>
#include <random>
#include <sstream>
#include <string>
#include <vector>

// Catch2 wraps each test in "nv_diagnostic push" and "pop", on which nvcc 13.0 can loop for ever.
#if defined(__NVCC__)
#  undef CATCH_INTERNAL_START_WARNINGS_SUPPRESSION
#  undef CATCH_INTERNAL_STOP_WARNINGS_SUPPRESSION
#  define CATCH_INTERNAL_START_WARNINGS_SUPPRESSION
#  define CATCH_INTERNAL_STOP_WARNINGS_SUPPRESSION
#endif

namespace da = devarray;
using da::_;
using da::axis;
using da::ellipsis;
using da::index_t;
using da::keepdims;
using da::newaxis;
using da::none;
using da::range;

/// Passes if the statement throws a `type` whose message has `text` in it.
#define CHECK_ERROR(type, text, ...) \
  check_error<da::type>(text, __LINE__, [&] { static_cast<void>(__VA_ARGS__); })

template <class Error, std::invocable Statement>
void check_error(const std::string& text, int line, Statement statement) {
  std::string message = "(nothing was thrown)";
  try {
    statement();
  } catch (const Error& error) {
    message = error.what();
  }
  CAPTURE(line, text, message);
  CHECK(message.find(text) != std::string::npos);
}

/// The same, and the message must end with the statement's own line.
#define CHECK_LOCATED(type, text, ...)                                                      \
  (CHECK_ERROR(type, text, __VA_ARGS__),                                                    \
   CHECK_ERROR(type, ".cu:" + std::to_string(std::source_location::current().line()) + ")", \
               __VA_ARGS__))

/// What some calls asked of the device.
struct cost {
  std::size_t launches;
  std::size_t allocations;

  friend bool operator==(const cost&, const cost&) = default;
  friend std::ostream& operator<<(std::ostream& os, const cost& c) {
    return os << c.launches << " launches and " << c.allocations << " allocations";
  }
};

/// Runs `work`. The simulator, which can count, also checks what it costs.
template <std::invocable Work>
void check_cost([[maybe_unused]] const cost& expected, [[maybe_unused]] int line, Work work) {
#if defined(DEVARRAY_SIMULATOR)
  const auto before = da::simulator::machine::get()->so_far;
  work();
  const auto after = da::simulator::machine::get()->so_far;
  CAPTURE(line);
  CHECK(cost{after.launches - before.launches, after.allocations - before.allocations} == expected);
#else
  work();
#endif
}

#define CHECK_COST(launches, allocations, ...) \
  check_cost({launches, allocations}, __LINE__, [&] { static_cast<void>(__VA_ARGS__); })

/// Evaluates `make()`, which `explain` must say is the kernels of `schedules`. The simulator also
/// holds it to the launches and the bytes that are counted.
template <std::invocable Make>
auto explained(const std::vector<std::string>& schedules, Make make) {
  std::string text;
  CHECK_COST(0, 0, text = explain(make()));
  CAPTURE(text);
  std::istringstream lines(text);
  std::vector<std::string> found;
  std::string line;
  while (std::getline(lines, line) && line.find(". ") != std::string::npos) {
    const std::size_t begin = line.find(". ") + 2;
    found.push_back(line.substr(begin, line.find(' ', begin) - begin));
  }
  CHECK(found == schedules);

  decltype(da::eval(make())) result;
#if defined(DEVARRAY_SIMULATOR)
  static_cast<void>(da::sum(da::ones<float>(5000)));  // The stream makes its scratch once.
  const std::size_t before = da::simulator::machine::get()->so_far.allocated_bytes;
#endif
  CHECK_COST(found.size(), std::stoul(line.substr(line.find(", ") + 2)), result = da::eval(make()));
#if defined(DEVARRAY_SIMULATOR)
  const std::size_t bytes = da::simulator::machine::get()->so_far.allocated_bytes - before;
  CHECK(line.ends_with("allocates " + da::detail::bytes_text(bytes)));
#endif
  return result;
}

/// One repeatable stream of random numbers.
class dice {
 public:
  explicit dice(unsigned seed) : engine_(seed) {}

  /// Both ends are included.
  index_t between(index_t low, index_t high) {
    return std::uniform_int_distribution<index_t>(low, high)(engine_);
  }

  template <class T>
  std::vector<T> values(index_t count, double low, double high) {
    std::vector<T> drawn;
    drawn.reserve(static_cast<std::size_t>(count));
    while (std::ssize(drawn) < count) {
      drawn.push_back(static_cast<T>(std::uniform_real_distribution(low, high)(engine_)));
    }
    return drawn;
  }

 private:
  std::mt19937_64 engine_;
};

/// `f(0)` to `f(count - 1)`.
template <std::invocable<index_t> F>
auto tabulate(index_t count, F f) {
  std::vector<std::remove_cvref_t<decltype(f(index_t{0}))>> values;
  values.reserve(static_cast<std::size_t>(count));
  for (index_t i = 0; i < count; ++i) values.push_back(f(i));
  return values;
}

/// The first `i` below `count` that isn't right, or -1. It keeps a failure's report short.
template <std::predicate<index_t> IsRight>
index_t first_wrong(index_t count, IsRight is_right) {
  for (index_t i = 0; i < count; ++i) {
    if (!is_right(i)) return i;
  }
  return -1;
}

template <class X>
std::string printed(X&& x) {
  std::ostringstream text;
  text << std::forward<X>(x);
  return text.str();
}

/// The most that a block may ask for.
inline int shared_limit() {
  int limit = 0;
  REQUIRE(cudaDeviceGetAttribute(&limit, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0) ==
          cudaSuccess);
  return limit;
}

inline std::size_t free_device_bytes() {
  da::synchronize();
  std::size_t free = 0;
  std::size_t total = 0;
  REQUIRE(cudaMemGetInfo(&free, &total) == cudaSuccess);
  return free;
}

/// Equality in which a NaN matches a NaN, and the two zeros differ.
template <std::floating_point T>
bool same_values(const std::vector<T>& a, const std::vector<T>& b) {
  return std::ranges::equal(a, b, [](T x, T y) {
    return std::isnan(x) ? std::isnan(y) : x == y && std::signbit(x) == std::signbit(y);
  });
}

/// The same values, in memory that is permuted, padded, stepped or reversed at random.
template <class T>
da::device_array<T, 3> scattered(dice& roll, const std::vector<T>& values,
                                 const da::shape<3>& extents) {
  da::indices<3> order(0, 1, 2);
  for (int k = 2; k > 0; --k) std::swap(order[k], order[int(roll.between(0, k))]);
  da::shape<3> room;
  std::array<range, 3> picks;
  for (int k = 0; k < 3; ++k) {
    const index_t start = roll.between(0, 2) == 0 ? roll.between(1, 4) : 0;
    const index_t step = roll.between(0, 5) == 0 ? 2 : 1;
    room[int(order[k])] = start + step * extents[k];
    picks[k] = range(start, none, step);
  }
  auto array = da::device_array<T, 3>(room).permute(order).slice(picks[0], picks[1], picks[2]);
  if (roll.between(0, 3) == 0) array = array.flip(int(roll.between(0, 2)));
  array.copy_from_host(values);
  return array;
}
