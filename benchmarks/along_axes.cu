// Sorts, scans and selections along an axis, and weighted counts.
#include "harness.cuh"

#include <devarray/algorithms.cuh>

#include <cub/device/device_radix_sort.cuh>

#include <numeric>

namespace bench {
namespace {

constexpr da::index_t sorted_elements = 1 << 26;

da::device_array<float, 2> random_rows(da::index_t elements, da::index_t width) {
  return random_array<float>(elements / width * width, 1).reshape({-1, width});
}

/// `is_right(i, row)` is given a few rows, each sorted on the host.
template <std::predicate<da::index_t, const std::vector<float>&> IsRight>
void verify_sorted_rows(const da::device_array<float, 2>& x, const IsRight& is_right) {
  examples::verify("devarray", 8, [&](da::index_t sample) {
    const da::index_t i = (x.shape(0) - 1) * sample / 7;
    std::vector<float> row = x[i].to_vector();
    std::ranges::sort(row);
    return is_right(i, row);
  });
}

result sort_rows(da::index_t width) {
  const auto x = random_rows(sorted_elements, width);
  const auto found = da::sort(x);
  verify_sorted_rows(
      x, [&](da::index_t i, const std::vector<float>& row) { return found[i].to_vector() == row; });
  return compare_with_copy([&] { static_cast<void>(da::sort(x)); }, 2.0 * double(x.nbytes()),
                           sweep_rounds);
}

result argsort_rows(da::index_t width) {
  const auto x = random_rows(sorted_elements, width);
  const auto found = da::argsort(x);
  verify_sorted_rows(x, [&](da::index_t i, const std::vector<float>& row) {
    return x[i][found[i]].to_vector() == row;
  });
  return compare_with_copy([&] { static_cast<void>(da::argsort(x)); },
                           double(x.nbytes() + found.nbytes()), sweep_rounds);
}

result top_of_rows(da::index_t width) {
  constexpr int k = 8;
  const auto x = random_rows(large, width);
  const auto found = da::topk(x, k);
  verify_sorted_rows(x, [&](da::index_t i, const std::vector<float>& row) {
    return found.values[i].to_vector() == std::vector<float>(row.rbegin(), row.rbegin() + k);
  });
  return compare_with_copy([&] { static_cast<void>(da::topk(x, k)); }, double(x.nbytes()),
                           sweep_rounds);
}

result scan_along(da::index_t width, int along) {
  const auto x = random_rows(large, width);
  const std::vector<float> line = (along == 0 ? x(_, -1) : x(-1, _)).to_vector();
  require_near("cumsum", da::cumsum(x, axis(along)).at(-1, -1),
               std::accumulate(line.begin(), line.end(), 0.0), 1e-4);
  return compare_with_copy([&] { static_cast<void>(da::cumsum(x, axis(along))); },
                           2.0 * double(x.nbytes()), sweep_rounds);
}

result slowest_scan() {
  std::vector<result> all;
  for (const da::index_t width : {16, 16384, 1 << 24}) {
    for (const int along : {0, 1}) all.push_back(scan_along(width, along));
  }
  return slowest(all);
}

result median_of_all() {
  constexpr int n = sorted_elements;
  const auto x = random_array<float>(n, 1);
  auto sorted = da::empty_like(x);
  const call theirs = cub_call([from = x.data(), to = sorted.data()](void* at, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortKeys(at, bytes, from, to, int{n});
  });
  theirs();
  require_near("median", da::median(x).item(),
               (double{sorted.at(n / 2 - 1)} + sorted.at(n / 2)) / 2, 1e-7);
  return compare([&] { static_cast<void>(da::median(x)); }, theirs);
}

result weighted_histogram() {
  const auto x = random_array<float>(large, 1);
  const auto weights = random_array<float>(large, 1);
  const auto edges = da::linspace<float>(0, 1, 257);
  require_near("histogram", da::histogram(x, edges, weights).at(0),
               da::dot(x < 0x1p-8F, weights).item(), 1e-5);
  return compare_with_copy([&] { static_cast<void>(da::histogram(x, edges, weights)); },
                           2.0 * double(x.nbytes()));
}

result add_at_few() {
  const auto picks = random_array<int>(large, 1000);
  const auto values = random_array<float>(large, 1);
  auto totals = da::zeros<float>(1000);
  da::add_at(totals, picks, values);
  require_near("add_at", totals.at(7), da::dot(picks == 7, values).item(), 1e-3);
  return compare_with_copy([&] { da::add_at(totals, picks, values); },
                           2.0 * double(values.nbytes()), sweep_rounds);
}

/// `run` of a formula, against the same of its stored values.
template <class Run>
void add_formula_sweep(std::vector<row>& rows, const std::string& name, const Run& run) {
  for (const da::index_t width : {100, 1024, 65536}) {
    const auto time = [=] {
      const auto x = random_rows(sorted_elements, width);
      const auto weights = random_array<float>(width, 1);
      const auto ours = [&] { return run(abs(x - 0.5F) * weights); };
      const auto theirs = [&] { return run(eval(abs(x - 0.5F) * weights)); };
      examples::verify("devarray", 1,
                       [&](da::index_t) { return all_of(isclose(ours(), theirs(), 1e-4)).item(); });
      return compare(ours, theirs, sweep_rounds);
    };
    rows.push_back(
        {"sweep/formula/" + name + "/" + std::to_string(width), "storing it first", time});
  }
}

}  // namespace

std::vector<row> along_axis_rows() {
  std::vector<row> rows{
      {"argsort-rows/f32/1024", copy_bandwidth, [] { return argsort_rows(1024); }},
      {"cumsum-axis/f32/worst", copy_bandwidth, slowest_scan},
      {"topk/f32/1024", copy_bandwidth, [] { return top_of_rows(1024); }},
      {"median/f32/2^26", "cub::DeviceRadixSort", median_of_all},
      {"histogram-weighted/f32/2^28", copy_bandwidth, weighted_histogram},
      {"add-at/f32/2^28", copy_bandwidth, add_at_few}};
  for (const da::index_t width : {32, 1024, 65536}) {
    rows.push_back({"sort-rows/f32/" + std::to_string(width), copy_bandwidth,
                    [=] { return sort_rows(width); }});
  }
  for (const da::index_t width : {9, 33, 257, 1025, 4096, 4097, 1 << 20, 1 << 21}) {
    const std::string size = "/" + std::to_string(width);
    rows.push_back({"sweep/sort-rows" + size, copy_bandwidth, [=] { return sort_rows(width); }});
    rows.push_back(
        {"sweep/argsort-rows" + size, copy_bandwidth, [=] { return argsort_rows(width); }});
    rows.push_back({"sweep/topk" + size, copy_bandwidth, [=] { return top_of_rows(width); }});
  }
  for (const da::index_t width : {3, 16, 100, 16384, 1 << 24}) {
    for (const int along : {0, 1}) {
      rows.push_back({"sweep/cumsum-axis" + std::to_string(along) + "/" + std::to_string(width),
                      copy_bandwidth, [=] { return scan_along(width, along); }});
    }
  }
  add_formula_sweep(rows, "sort", []<class X>(X&& x) { return sort(std::forward<X>(x)); });
  add_formula_sweep(rows, "topk",
                    []<class X>(X&& x) { return topk(std::forward<X>(x), 8).values; });
  add_formula_sweep(rows, "median",
                    []<class X>(X&& x) { return median(std::forward<X>(x), axis(1)); });
  add_formula_sweep(rows, "cumsum",
                    []<class X>(X&& x) { return cumsum(std::forward<X>(x), axis(1)); });
  return rows;
}

}  // namespace bench
