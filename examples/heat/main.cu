// Heat spreading into a cold plate from its bottom edge.
#include "common/command_line.hpp"
#include "common/report.cuh"
#include "reference.hpp"
#include "simple.cuh"

#include <numeric>
#include <random>

namespace examples {
namespace {

struct options {
  da::index_t rows = default_size(512, 64);
  da::index_t cols = rows;
  da::index_t steps = default_size(5000, 500);
  double alpha = 0.1;
};

void solve(const options& given) {
  std::printf("plate: (%lld, %lld) float64, %lld steps, alpha %g\n",
              static_cast<long long>(given.rows), static_cast<long long>(given.cols),
              static_cast<long long>(given.steps), given.alpha);
  const heat_problem<double> problem{.alpha = given.alpha};
  auto u = da::zeros<double>({given.rows, given.cols});
  simple_heat(da::zeros<double>({1, 1}), problem, 1);  // Loads the kernel.
  const double seconds = wall_seconds([&] { u = simple_heat(std::move(u), problem, given.steps); });
  print_rate("one launch a step", seconds, double(u.size()) * double(given.steps), "G cells/s");

  // The samples lie where the heat has got to, since zeros would prove little.
  const auto plate = u.copy_to_host();
  const heated_plate exact(given.rows, given.cols, given.alpha, given.steps);
  const auto depth = static_cast<da::index_t>(4 * std::sqrt(given.alpha * double(given.steps)));
  std::uniform_int_distribution<da::index_t> row(std::max<da::index_t>(given.rows - 1 - depth, 0),
                                                 given.rows - 1);
  std::uniform_int_distribution<da::index_t> col(0, given.cols - 1);
  std::mt19937_64 engine(1);
  verify("a sample of the plate", 64, [&](da::index_t /*sample*/) {
    const da::index_t i = row(engine);
    const da::index_t j = col(engine);
    return is_close(plate(i, j), exact(i, j), 1e-9);
  });
  std::printf("sum(u) = %.15g\n", std::accumulate(plate.begin(), plate.end(), 0.0));
  std::printf("verified: 64 sampled cells are within 1e-9 of the closed form\n");
}

}  // namespace
}  // namespace examples

int main(int argc, char** argv) {
  examples::options given;
  devarray::index_t n = given.rows;
  examples::command_line cli("Steps the heat equation, and checks it against the closed form.");
  cli.add_count("--n", n, "The side of a square plate");
  cli.add_count("--rows", given.rows, "Rows");
  cli.add_count("--cols", given.cols, "Columns");
  cli.add_count("--steps", given.steps, "Time steps", 0);
  cli.add_real("--alpha", given.alpha, "Diffusion in a step, from 0 to 0.25");
  cli.excludes("--n", "--rows");
  cli.excludes("--n", "--cols");
  return cli.run(argc, argv, [&] {
    if (cli.given("--n")) given.rows = given.cols = n;
    examples::print_back_end();
    examples::solve(given);
  });
}
