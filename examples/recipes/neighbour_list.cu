// Each particle's neighbours in a periodic unit square, from cell lists that atomics fill. A row
// that overflows only counts, and the class then grows its rows and tries again.
#include <devarray/devarray.cuh>
#include <devarray/random.cuh>

#include <set>

#include "recipe.cuh"

namespace da = devarray;

using positions = da::view<const double, 2>;

__device__ int cell_of(double x, int side) { return da::minimum(int(x * side), side - 1); }

__device__ void append(da::view<int> row, int& length, da::index_t item) {
  if (const int slot = da::atomic_add(length, 1); slot < row.size()) row[slot] = int(item);
}

__global__ void fill_cells(da::view<int, 2> cells, da::view<int> lengths, positions x, int side) {
  for (auto i : da::grid_stride(x.shape(0))) {
    const int cell = cell_of(x(i, 0), side) * side + cell_of(x(i, 1), side);
    append(cells.row(cell), lengths[cell], i);
  }
}

/// A thread searches one of the nine cells round one particle.
__global__ void fill_rows(da::view<int, 2> rows, da::view<int> lengths, positions x, int side,
                          da::view<const int, 2> cells, da::view<const int> filled, double cutoff) {
  for (auto [i, a, b] : da::grid_stride({x.shape(0), 3, 3})) {
    const auto cell = (cell_of(x(i, 0), side) + side + a - 1) % side * side +
                      (cell_of(x(i, 1), side) + side + b - 1) % side;
    for (int slot = 0; slot < filled[cell]; ++slot) {
      const int j = cells(cell, slot);
      const double dx = x(i, 0) - x(j, 0);
      const double dy = x(i, 1) - x(j, 1);
      if (j != i && hypot(dx - rint(dx), dy - rint(dy)) < cutoff)
        append(rows.row(i), lengths[i], j);
    }
  }
}

/// Rows of varying length, which keep their room from one fill to the next.
struct growing_rows {
  explicit growing_rows(da::index_t count) : items({count, 2}), lengths(count) {}

  template <class... Params>
  void fill(void (*kernel)(Params...), const auto&... arguments) {
    for (;;) {
      lengths(da::_) = 0;
      da::launch(kernel, da::saturate(), items, lengths, arguments...);
      const int longest = da::max(lengths).item();
      if (longest <= items.shape(1)) return;
      std::cout << "rows of " << items.shape(1) << " overflowed: one needs " << longest << '\n';
      items = da::empty<int>({lengths.size(), longest + longest / 4});
    }
  }

  da::device_array<int, 2> items;
  da::device_array<int> lengths;
};

class neighbour_list {
 public:
  /// The cutoff is at most 1/3, so that the nine cells differ.
  neighbour_list(da::index_t particles, double cutoff)
      : cutoff_(cutoff), side_(int(1 / cutoff)), cells_(side_ * side_), rows_(particles) {}

  const growing_rows& update(const da::device_array<const double, 2>& x) {
    cells_.fill(fill_cells, x, side_);
    rows_.fill(fill_rows, x, side_, cells_.items, cells_.lengths, cutoff_);
    return rows_;
  }

 private:
  double cutoff_;
  int side_;
  growing_rows cells_;
  growing_rows rows_;
};

void list_neighbours() {
  const da::index_t n = examples::default_size(200'000, 501);
  const double cutoff = 2 / std::sqrt(n);
  const auto x = da::generator(2).uniform<double>({n, 2});
  neighbour_list list(n, cutoff);
  const growing_rows& rows = list.update(x);

  const auto p = x.copy_to_host();
  examples::verify("neighbour_list", 200, [&](da::index_t i) {
    const auto gap = [](double u, double v) { return std::min(fabs(u - v), 1 - fabs(u - v)); };
    std::multiset<int> expected;
    for (int j = 0; j < n; ++j) {
      const double distance = std::hypot(gap(p(i, 0), p(j, 0)), gap(p(i, 1), p(j, 1)));
      if (j != i && distance < cutoff) expected.insert(j);
    }
    const auto found = rows.items(i, {0, rows.lengths.at(i)}).to_vector();
    return std::multiset<int>(found.begin(), found.end()) == expected;
  });
}

int main() { return examples::run_recipe(list_neighbours); }
