// Steps the heat equation on a plate of any size, many steps for each pass over memory.
#pragma once

#include "simple.cuh"
#include "strips.cuh"
#include "tiles.cuh"

#include <optional>
#include <sstream>

namespace examples {

/// `tuned` is `tiles` or `strips`, by the plate's size. All give the same values.
enum class heat_kernel : std::uint8_t { simple, tuned, tiles, strips };

inline heat_kernel resolved(heat_kernel kernel, da::index_t rows, da::index_t columns) {
  if (kernel != heat_kernel::tuned) return kernel;
  const bool is_small = tiles::count(rows, columns) <= 5 * da::current_device().multiprocessors;
  return is_small ? heat_kernel::tiles : heat_kernel::strips;
}

/// Takes up to the kernel's `depth` steps from `from`, and writes its rows from `first_row` into
/// `to`.
template <std::floating_point T>
void tuned_pass(heat_kernel kernel, const da::device_array<T, 2>& from, da::device_array<T, 2>& to,
                da::index_t first_row, da::index_t steps, const heat_problem<T>& problem) {
  const auto [rows, columns] = to.shape();
  if (to.empty()) return;
  if (resolved(kernel, rows, columns) == heat_kernel::tiles) {
    da::launch(tiles::kernel<T>, {tiles::count(rows, columns), 32 * tiles::warps}, from, to,
               first_row, steps, problem);
  } else {
    const da::index_t across = (columns + strips::columns<T> - 1) / strips::columns<T>;
    const da::index_t length =
        strips::piece_length(rows, across, da::current_device().multiprocessors);
    da::launch(strips::kernel<T>, {{across, (rows + length - 1) / length}, 32}, from, to, first_row,
               steps, problem, length);
  }
}

/// Throws unless the steps are stable and can't overflow. It waits.
template <std::floating_point T>
void require_solvable(const da::device_array<T, 2>& u, const heat_problem<T>& problem,
                      da::index_t first_row = 0) {
  constexpr T largest = std::numeric_limits<T>::max() / 16;
  const auto refuse = [](const auto&... parts) {
    std::ostringstream text;
    (text << ... << parts);
    throw da::error(text.str());
  };
  if (!(problem.alpha >= 0 && problem.alpha <= T(0.25))) {
    refuse("alpha is ", problem.alpha, ", but the steps are stable only from 0 to 0.25");
  }
  for (const T value : std::array{problem.top, problem.bottom, problem.left, problem.right}) {
    if (!(std::abs(value) <= largest))
      refuse("an edge is ", value, ", not a number within ", largest, " of 0");
  }
  if (std::max(u.shape(0), u.shape(1)) > INT32_MAX / 2) {
    refuse("the plate's shape is ", u.shape(), ", but a side must be below 2^30");
  }
  if (u.empty()) return;
  const da::index_t worst = da::argmax(da::abs(u.ravel())).item();
  if (const T value = u.ravel().at(worst); !(std::abs(value) <= largest)) {
    refuse("cell (", first_row + worst / u.shape(1), ", ", worst % u.shape(1), ") is ",
           std::isnan(value) ? "NaN" : "infinite, or so large that a step could overflow");
  }
}

/// Holds two plates, and nothing else of any size.
template <std::floating_point T>
class heat_solver {
 public:
  /// `plate` must be contiguous.
  heat_solver(da::device_array<T, 2> plate, const heat_problem<T>& problem,
              heat_kernel kernel = heat_kernel::tuned)
      : problem_(problem), kernel_(resolved(kernel, plate.shape(0), plate.shape(1))) {
    require_solvable(plate, problem);
    plates_[1] = da::empty_like(plate);
    plates_[0] = std::move(plate);
  }

  [[nodiscard]] const da::device_array<T, 2>& plate() const { return plates_[current_]; }

  /// It doesn't wait.
  void advance(da::index_t steps) {
    if (kernel_ == heat_kernel::tiles) {
      for (; steps >= replayed_steps; steps -= replayed_steps) replay();
    }
    const da::index_t depth = kernel_ == heat_kernel::simple  ? 1
                              : kernel_ == heat_kernel::tiles ? tiles::depth
                                                              : strips::depth;
    for (; steps > 0; steps -= depth) pass(std::min(steps, depth));
  }

  /// Takes one step, waits, and returns the largest change in it.
  double measured_step() {
    pass(1);
    return plate().empty() ? 0 : da::max(da::abs(plates_[0] - plates_[1])).item();
  }

 private:
  /// An even number of passes, so that a replay ends on the plate that it began with.
  static constexpr int replayed_steps = 16 * tiles::depth;

  void pass(da::index_t steps) {
    // A pass down the strips takes about as long as three simple steps, however few it takes
    // itself.
    if (kernel_ == heat_kernel::tiles || (kernel_ == heat_kernel::strips && steps > 2)) {
      tuned_pass(kernel_, plates_[current_], plates_[1 - current_], 0, steps, problem_);
      current_ = 1 - current_;
      return;
    }
    for (; steps > 0; --steps, current_ = 1 - current_)
      simple_step(plates_[current_], plates_[1 - current_], problem_);
  }

  void replay() {
    std::optional<da::graph>& graph = graphs_[current_];
    if (!graph) {
      graph = da::capture([&] {
        for (int k = 0; k < replayed_steps / tiles::depth; ++k) pass(tiles::depth);
      });
    }
    graph->launch();
  }

  heat_problem<T> problem_;
  heat_kernel kernel_;
  std::array<da::device_array<T, 2>, 2> plates_;
  std::array<std::optional<da::graph>, 2> graphs_;
  int current_ = 0;
};

}  // namespace examples
