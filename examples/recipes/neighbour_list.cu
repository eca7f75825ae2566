// Each particle's neighbours in a periodic unit square, from cell lists that atomics fill. A row
// that overflows only counts, and the class then grows its rows and tries again.
#include <devarray/devarray.cuh>
#include <devarray/random.cuh>

#include <set>

#include "recipe.cuh"

namespace da = devarray;

using positions = da::view<const double, 2>;

__device__ int cell_of(double x, int side) { return da::minimum(int(x * side), side - 1); }

/// A kernel's view of `growing_rows`, member for member.
template <class Int>
struct row_views {
  __device__ void append(da::index_t row, da::index_t item) const {
    if (const int slot = da::atomic_add(lengths[row], 1); slot < items.shape(1))
      items(row, slot) = int(item);
  }

  da::view<Int, 2> items;
  da::view<Int> lengths;
};

__global__ void fill_cells(row_views<int> cells, positions x, int side) {
  for (auto i : da::grid_stride(x.shape(0))) {
    cells.append(cell_of(x(i, 0), side) * side + cell_of(x(i, 1), side), i);
  }
}

/// A thread searches one of the nine cells round one particle.
__global__ void fill_rows(row_views<int> rows, positions x, int side, row_views<const int> cells,
                          double cutoff) {
  for (auto [i, a, b] : da::grid_stride({x.shape(0), 3, 3})) {
    const auto cell = (cell_of(x(i, 0), side) + side + a - 1) % side * side +
                      (cell_of(x(i, 1), side) + side + b - 1) % side;
    for (int slot = 0; slot < cells.lengths[cell]; ++slot) {
      const int j = cells.items(cell, slot);
      const double dx = x(i, 0) - x(j, 0);
      const double dy = x(i, 1) - x(j, 1);
      if (j != i && hypot(dx - rint(dx), dy - rint(dy)) < cutoff) rows.append(i, j);
    }
  }
}

/// Rows of varying length, which keep their room from one fill to the next.
struct growing_rows {
  static growing_rows of(da::index_t count) {
    return {da::empty<int>({count, 2}), da::empty<int>(count)};
  }

  template <class... Params>
  void fill(void (*kernel)(Params...), const auto&... arguments) {
    for (;;) {
      lengths(da::_) = 0;
      da::launch(kernel, da::saturate(), *this, arguments...);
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
      : cutoff_(cutoff),
        side_(int(1 / cutoff)),
        cells_(growing_rows::of(side_ * side_)),
        rows_(growing_rows::of(particles)) {}

  const growing_rows& update(const da::device_array<const double, 2>& x) {
    cells_.fill(fill_cells, x, side_);
    rows_.fill(fill_rows, x, side_, cells_, cutoff_);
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
