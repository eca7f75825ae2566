// Heat spreading through a plate with fixed edges.
#include "exact.hpp"
#include "options.cuh"
#include "picture.cuh"
#include "solver.cuh"

#include <random>

namespace examples {
namespace {

/// Checks cells at one corner, near enough to its edges that their heat has arrived. The reference
/// needs only as much of the plate as can reach them.
template <class T>
void verify_corner(const heat_options& given, const da::device_array<T, 2>& plate,
                   const da::host_array<T, 2>& start, da::index_t steps, bool is_last) {
  const heat_problem<T> problem = given.problem<T>();
  const da::index_t reach = exact_plate::reach(problem.alpha, steps);
  const da::shape<2> sampled(std::min(reach / 2 + 1, given.rows),
                             std::min(reach / 2 + 1, given.cols));
  const da::shape<2> window(std::min(sampled[0] + reach, given.rows),
                            std::min(sampled[1] + reach, given.cols));
  const da::index_t top = is_last ? given.rows - window[0] : 0;
  const da::index_t left = is_last ? given.cols - window[1] : 0;

  double scale = std::abs(std::ranges::max(given.edges, {}, [](double x) { return std::abs(x); }));
  for (const T value : start) scale = std::max<double>(scale, std::abs(value));
  std::function<double(da::index_t, da::index_t)> start_at;
  if (start.size() > 0)
    start_at = [&](da::index_t i, da::index_t j) { return start(top + i, left + j); };
  const exact_plate exact(window[0], window[1], problem.alpha, steps,
                          {problem.top, problem.bottom, problem.left, problem.right}, start_at);

  const double tolerance = scale * (1e-10 + double(steps + 1) * std::numeric_limits<T>::epsilon()) +
                           std::numeric_limits<T>::min();
  std::mt19937_64 engine(1);
  const auto pick = [&](int k) {
    const da::index_t at = std::uniform_int_distribution<da::index_t>(0, sampled[k] - 1)(engine);
    return is_last ? window[k] - 1 - at : at;
  };
  verify("a sample of the plate", 32, [&](da::index_t /*sample*/) {
    const da::index_t i = pick(0);
    const da::index_t j = pick(1);
    return is_close(plate.at(top + i, left + j), exact(i, j), tolerance);
  });
}

template <class T>
void solve(const heat_options& given, const std::string& kernel) {
  given.print();
  const heat_problem<T> problem = given.problem<T>();
  heat_solver<T> solver(given.start<T>(0, given.rows), problem,
                        kernel == "simple" ? heat_kernel::simple : heat_kernel::tuned);
  const auto start =
      given.init.empty() ? da::host_array<T, 2>({0, 0}) : solver.plate().copy_to_host();

  settled end;
  const double seconds = wall_seconds([&] {
    progress_line progress;
    end = given.run(solver, progress.reporter());
  });
  const da::device_array<T, 2>& plate = solver.plate();
  given.print(end, kernel + " kernel", seconds, da::sum<double>(plate.ravel()).item());
  for (const bool is_last : {false, true}) verify_corner(given, plate, start, end.steps, is_last);
  std::printf("verified: 64 sampled cells match the closed form to rounding\n");

  if (!given.output.empty()) da::save_npy(given.output, plate);
  if (!given.png.empty()) {
    const auto [coldest, hottest] = value_range(plate, problem);
    save_picture(given.png,
                 painted(plate, 0, problem, picture_layout(plate.shape(), coldest, hottest)));
  }
  given.require_settled(end);
}

}  // namespace
}  // namespace examples

int main(int argc, char** argv) {
  examples::heat_options given;
  std::string kernel = "tuned";
  examples::command_line cli("Steps the heat equation, and checks it against the closed form.");
  given.declare(cli);
  cli.add_text("--kernel", kernel, "One launch a step, or many steps a launch",
               {"simple", "tuned"});
  return cli.run(argc, argv, [&] {
    given.complete(cli);
    examples::print_back_end();
    given.dtype == "f32" ? examples::solve<float>(given, kernel)
                         : examples::solve<double>(given, kernel);
  });
}
