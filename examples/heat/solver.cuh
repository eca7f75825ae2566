// Steps the heat equation on a plate of any size, many steps for each pass over memory.
#pragma once

#include "simple.cuh"

#include <sstream>

namespace examples {

/// `simple` is a launch for each step, and the others are `da::stencil`, which picks its own
/// kernel. All give the same values.
enum class heat_kernel : std::uint8_t { simple, tuned, tiles, strips };

// Steps in a `tuned_pass` that a caller may count on.
namespace tiles {
inline constexpr int depth = 16;
}
namespace strips {
inline constexpr int depth = 10;
}

/// The name that suits a plate of this size.
inline heat_kernel resolved(heat_kernel kernel, da::index_t rows, da::index_t columns) {
  if (kernel != heat_kernel::tuned) return kernel;
  return rows * columns <= 10'000 * da::index_t{da::current_device().multiprocessors}
             ? heat_kernel::tiles
             : heat_kernel::strips;
}

/// Takes `steps` steps from `from`, and writes its rows from `first_row` into `to`.
template <std::floating_point T>
void tuned_pass(heat_kernel /*kernel*/, const da::device_array<T, 2>& from,
                da::device_array<T, 2>& to, da::index_t first_row, da::index_t steps,
                const heat_problem<T>& problem) {
  auto plate = from.copy();
  heat_stencil(problem).iterate(steps, plate);
  to.assign(plate({first_row, first_row + to.shape(0)}));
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

/// Holds one plate, and a second while it steps.
template <std::floating_point T>
class heat_solver {
 public:
  /// `plate` must be contiguous.
  heat_solver(da::device_array<T, 2> plate, const heat_problem<T>& problem,
              heat_kernel kernel = heat_kernel::tuned)
      : problem_(problem), kernel_(kernel), plate_(std::move(plate)) {
    require_solvable(plate_, problem);
  }

  [[nodiscard]] const da::device_array<T, 2>& plate() const { return plate_; }

  /// It doesn't wait.
  void advance(da::index_t steps) {
    if (steps <= 0) return;
    if (kernel_ != heat_kernel::simple) return heat_stencil(problem_).iterate(steps, plate_);
    auto other = da::empty_like(plate_);
    for (da::index_t k = 0; k < steps; ++k)
      simple_step(k % 2 == 0 ? plate_ : other, k % 2 == 0 ? other : plate_, problem_);
    if (steps % 2 != 0) plate_.assign(other);
  }

  /// Takes one step, waits, and returns the largest change in it.
  double measured_step() {
    auto other = da::empty_like(plate_);
    simple_step(plate_, other, problem_);
    std::swap(plate_, other);
    return plate_.empty() ? 0 : da::max(da::abs(plate_ - other)).item();
  }

 private:
  heat_problem<T> problem_;
  heat_kernel kernel_;
  da::device_array<T, 2> plate_;
};

}  // namespace examples
