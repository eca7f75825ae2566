#include "distances.hpp"

#include "build_matrix.cuh"
#include "common/report.cuh"
#include "input/numbers.hpp"
#include "solver.cuh"

#include <devarray/npy.cuh>

namespace examples {
namespace {

__extension__ using int128 = __int128;

std::string decimal(int128 value) {
  const int128 high = value / 1'000'000'000'000'000'000;
  const auto low = static_cast<long long>(value % 1'000'000'000'000'000'000);
  if (high == 0) return std::to_string(low);
  const std::string digits = std::to_string(std::abs(low));
  return decimal(high) + std::string(18 - digits.size(), '0') + digits;
}

std::string decimal(double value) { return number_text(value); }

/// A `distance_summary`, as one reduction computes it.
template <distance_type T>
struct totals {
  totals() = default;
  __device__ explicit totals(T d)
      : sum(d < unreachable<T> ? d : 0), pairs(d < unreachable<T>), longest(d) {}

  struct join {
    __device__ totals operator()(totals a, const totals& b) const {
      if (b.pairs > 0 && (a.pairs == 0 || b.longest > a.longest)) a.longest = b.longest;
      a.sum += b.sum;
      a.pairs += b.pairs;
      return a;
    }
  };

  std::conditional_t<std::integral<T>, int128, double> sum = 0;
  da::index_t pairs = 0;
  T longest = 0;
};

template <distance_type T>
class typed_matrix final : public distance_matrix {
 public:
  explicit typed_matrix(da::device_array<T, 2> solved) : d_(std::move(solved)) {}

  [[nodiscard]] distance_row row(node from) const override {
    distance_row widened;
    for (const T d : d_[from].copy_to_host()) {
      widened.push_back(d < unreachable<T> ? static_cast<long double>(d) : INFINITY);
    }
    return widened;
  }

  [[nodiscard]] distance_summary summary() override {
    auto diagonal = d_.ravel()({0, da::_, d_.shape(0) + 1});
    diagonal(da::_) = T{unreachable<T>};
    const auto found = da::reduce(d_.ravel(), totals<T>(), typename totals<T>::join()).item();
    diagonal(da::_) = 0;
    return {found.pairs, decimal(found.sum), static_cast<long double>(found.longest)};
  }

  void save(const std::string& path) const override {
    auto host = d_.copy_to_host();
    if (std::integral<T>) std::ranges::replace(host, unreachable<T>, std::numeric_limits<T>::max());
    da::save_npy(path, host);
  }

 private:
  da::device_array<T, 2> d_;
};

template <distance_type T>
void require_weights_fit(const adjacency& arcs) {
  using limits = std::numeric_limits<T>;
  if (std::integral<T> && !arcs.has_whole_weights()) {
    throw distance_overflow("some weights aren't whole numbers up to 2^53");
  }
  const auto vanishes = [](const edge& arc) {
    return arc.weight != 0 && std::abs(arc.weight) < limits::min();
  };
  if (std::same_as<T, float> && std::ranges::any_of(arcs.arcs(), vanishes)) {
    throw distance_overflow("some weights are too close to 0 for it");
  }
  if (arcs.lightest() < static_cast<double>(limits::lowest()) ||
      arcs.heaviest() >= static_cast<double>(std::min(unreachable<T>, limits::max()))) {
    const bool too_low = arcs.lightest() < static_cast<double>(limits::lowest());
    throw distance_overflow("the weight " +
                            number_text(too_low ? arcs.lightest() : arcs.heaviest()) +
                            " is out of its range");
  }
}

/// Adds the solver's time to `seconds`, even if it throws.
template <distance_type T>
std::unique_ptr<distance_matrix> solve_as(const adjacency& arcs, const solve_options& options,
                                          double& seconds) {
  require_weights_fit<T>(arcs);
  auto d = weight_matrix<T>(arcs);
  da::synchronize();
  const auto start = std::chrono::steady_clock::now();
  const auto stop_clock = [&] {
    seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  try {
    floyd_warshall(d, {options.classic, options.report});
  } catch (const distance_overflow&) {
    stop_clock();
    throw;
  }
  da::synchronize();
  stop_clock();

  if constexpr (std::floating_point<T>) {
    const auto found = entry_range<T>::of(d);
    const T exact = std::ldexp(T{1}, std::numeric_limits<T>::digits);
    if (arcs.has_whole_weights() && std::max(-found.least, found.greatest) >= exact) {
      throw distance_overflow("it would round whole distances of " + number_text(exact) +
                              " or more");
    }
  }
  return std::make_unique<typed_matrix<T>>(std::move(d));
}

struct dtype_entry {
  std::string_view name;
  int bytes;
  long double limit;
  decltype(&solve_as<float>) solve;
};

template <distance_type T>
constexpr dtype_entry entry(std::string_view name) {
  return {name, sizeof(T), unreachable<T>, solve_as<T>};
}

constexpr std::array dtypes{entry<std::uint8_t>("u8"),  entry<std::uint16_t>("u16"),
                            entry<std::int32_t>("i32"), entry<std::int64_t>("i64"),
                            entry<float>("f32"),        entry<double>("f64")};

const dtype_entry& dtype_named(std::string_view name) {
  const auto* const found = std::ranges::find(dtypes, name, &dtype_entry::name);
  if (found == dtypes.end()) throw std::invalid_argument("no type is called " + std::string(name));
  return *found;
}

/// The types to try in turn. One row on the CPU rules out most runs that would overflow.
std::vector<std::string_view> candidates(const adjacency& arcs) {
  if (!arcs.has_whole_weights()) return {"f64"};
  if (arcs.lightest() < 0) return {"i32", "i64"};
  long double needed = arcs.heaviest();
  if (const auto row = arcs.nodes() > 0 ? arcs.distances_from(0) : std::nullopt) {
    for (const long double d : *row) needed = std::isinf(d) ? needed : std::max(needed, d);
  }
  std::vector<std::string_view> names{"u8", "u16", "i32", "i64"};
  while (names.size() > 1 && needed >= dtype_named(names[0]).limit) names.erase(names.begin());
  return names;
}

}  // namespace

void require_room(std::int64_t nodes, const std::string& dtype) {
  const dtype_entry& type = dtype_named(dtype == "auto" ? "u8" : dtype);
  const auto n = static_cast<long double>(nodes);
  const long double needed = n * n * type.bytes + n * 256 * std::max(type.bytes, 4);
  const da::memory_usage memory = da::memory_info();
  const std::size_t free = memory.free + memory.pool_reserved - memory.pool_used;
  if (needed <= free) return;
  throw std::runtime_error("out of device memory: " + std::to_string(nodes) + " nodes in " +
                           std::string(type.name) + " need " + number_text(needed) +
                           " bytes, and " + std::to_string(free) + " are free");
}

std::unique_ptr<distance_matrix> solve(const graph& source, const adjacency& arcs,
                                       const solve_options& options) {
  const auto names =
      options.dtype == "auto" ? candidates(arcs) : std::vector<std::string_view>{options.dtype};
  double seconds = 0;
  std::string failure;
  for (const std::string_view name : names) {
    try {
      require_room(arcs.nodes(), std::string(name));
      auto solved = dtype_named(name).solve(arcs, options, seconds);
      solved->dtype = name;
      solved->seconds = seconds;
      return solved;
    } catch (const distance_overflow& error) {
      failure = "the distances would overflow " + std::string(name) + ": " + error.what();
    } catch (const negative_cycle& cycle) {
      throw std::runtime_error(
          "the graph has a negative cycle through node " +
          source.name_of(static_cast<node>(cycle.on_cycle)) + ", so it has no shortest distances" +
          (arcs.has_whole_weights() ? ""
                                    : " (a cycle that sums to 0 in decimals may round below it)"));
    }
  }
  throw std::runtime_error(failure + (options.dtype == "auto" ? "" : ". Try --dtype auto"));
}

}  // namespace examples
