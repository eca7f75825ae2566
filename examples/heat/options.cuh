// The command line of heat and heat_mpi, and what both do with it.
#pragma once

#include "common/command_line.hpp"
#include "common/dtype.cuh"
#include "common/report.cuh"
#include "convergence.hpp"
#include "problem.cuh"

#include <numbers>

namespace examples {

struct heat_options {
  da::index_t n = 512;
  da::index_t rows = n;
  da::index_t cols = n;
  da::index_t steps = 5000;
  double alpha = 0.1;
  std::string dtype = "f64";
  std::string init;
  std::vector<double> edges{0, 1, 0, 0};
  double tolerance = 0;
  std::string output;
  std::string png;
  bool has_step_limit = true;

  void declare(command_line& cli) {
    cli.add_count("--n", n, "The side of a square plate");
    cli.add_count("--rows", rows, "Rows");
    cli.add_count("--cols", cols, "Columns");
    cli.add_count("--steps", steps, "Time steps; with --tol, the most to take", 0);
    cli.add_real("--alpha", alpha, "Diffusion in a step, from 0 to 0.25");
    cli.add_text("--dtype", dtype, "The cells' type; with --init, the file's by default",
                 {"f32", "f64"});
    cli.add_text("--init", init, "Start from this float32 or float64 .npy file, not from zeros");
    cli.add_reals("--edges", edges, "The fixed values outside the plate: TOP BOTTOM LEFT RIGHT");
    cli.add_real("--tol", tolerance, "Stop when no cell changes by this much in a step");
    cli.add_output("-o,--output", output, "Write the plate to this .npy file");
    cli.add_output("--png", png, "Draw the plate and its edges in this file");
    for (const char* side : {"--rows", "--cols"}) cli.excludes("--n", side);
    for (const char* side : {"--n", "--rows", "--cols"}) cli.excludes("--init", side);
  }

  /// Fills in what follows from the options that were given.
  void complete(const command_line& cli) {
    if (cli.given("--n")) rows = cols = n;
    if (cli.given("--tol") && !(tolerance > 0)) throw std::runtime_error("--tol must be above 0");
    has_step_limit = tolerance == 0 || cli.given("--steps");
    require_folder_of(output);  // Now, and not after a long run.
    require_folder_of(png);
    if (init.empty()) return;

    const da::npy_header header = da::npy_info(init);
    if (header.shape.size() != 2 || header.size() == 0 ||
        !(header.holds<float>() || header.holds<double>())) {
      throw std::runtime_error(init + " is " + describe(header) +
                               ", but a plate is a float32 or float64 matrix with cells");
    }
    rows = header.shape[0];
    cols = header.shape[1];
    if (!cli.given("--dtype")) dtype = header.holds<float>() ? "f32" : "f64";
  }

  template <std::floating_point T>
  [[nodiscard]] heat_problem<T> problem() const {
    return {T(alpha), T(edges[0]), T(edges[1]), T(edges[2]), T(edges[3])};
  }

  /// The starting plate's rows from `first` up to `end`.
  template <std::floating_point T>
  [[nodiscard]] da::device_array<T, 2> start(da::index_t first, da::index_t end) const {
    using other = std::conditional_t<std::same_as<T, float>, double, float>;
    if (init.empty()) return da::zeros<T>({end - first, cols});
    if (da::npy_info(init).holds<T>()) return da::load_npy<T, 2>(init, da::range(first, end));
    return da::eval(da::astype<T>(da::load_npy<other, 2>(init, da::range(first, end))));
  }

  void print() const {
    std::printf("plate: (%lld, %lld) %s, alpha %g, edges %g %g %g %g\n",
                static_cast<long long>(rows), static_cast<long long>(cols), dtype.c_str(), alpha,
                edges[0], edges[1], edges[2], edges[3]);
  }

  /// Takes the steps that were asked for.
  template <stepper Solver>
  settled run(Solver& solver, const progress_fn& report) const {
    if (tolerance > 0)
      return run_until_settled(solver, tolerance, has_step_limit ? steps : steps_to_rest(), report);

    // In batches of about a tenth of a second, which the usual depths divide.
    const double cells = double(rows) * double(cols);
    const auto batch = 240 * static_cast<da::index_t>(
                                 std::clamp(default_size(700'000'000, 1) / cells, 1.0, 4096.0));
    for (da::index_t done = 0; done < steps; done += batch) {
      solver.advance(std::min(batch, steps - done));
      if (!report) continue;
      da::synchronize();
      report(std::min(double(done + batch) / double(steps), 1.0));
    }
    return {.steps = steps};
  }

  void print(const settled& end, const std::string& how, double seconds, double sum) const {
    print_rate(std::to_string(end.steps) + " steps, " + how, seconds,
               double(rows) * double(cols) * double(end.steps), "G cells/s");
    if (tolerance > 0) {
      std::printf("%s: the largest change in the last step is %g\n",
                  end.change < tolerance ? "settled" : "not settled", end.change);
    }
    std::printf("sum(u) = %.15g\n", sum);
  }

  /// For after the results are saved.
  void require_settled(const settled& end) const {
    if (has_step_limit || end.change < tolerance) return;
    throw std::runtime_error("--tol is below what rounding in " + dtype + " allows");
  }

 private:
  /// By when the slowest mode has decayed by e^-60, and only rounding can still change a cell.
  [[nodiscard]] da::index_t steps_to_rest() const {
    const auto decay = [](da::index_t side) {
      return std::pow(2 * std::sin(std::numbers::pi / 2 / double(side + 1)), 2);
    };
    return 2 + static_cast<da::index_t>(std::min(60 / (alpha * (decay(rows) + decay(cols))), 1e18));
  }
};

}  // namespace examples
