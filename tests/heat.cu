// The heat kernels against a plain loop, and against each other.
#include "heat/convergence.hpp"
#include "heat/exact.hpp"
#include "heat/solver.cuh"
#include "support.cuh"

namespace {

using examples::heat_kernel;

template <class T>
constexpr examples::heat_problem<T> problem{T(0.2), 1, 2, 3, 4};

std::vector<double> step_on_host(const std::vector<double>& u, const da::shape<2>& plate) {
  const auto& p = problem<double>;
  const auto at = [&](index_t i, index_t j) {
    if (i < 0 || i == plate[0]) return i < 0 ? p.top : p.bottom;
    if (j < 0 || j == plate[1]) return j < 0 ? p.left : p.right;
    return u[i * plate[1] + j];
  };
  return tabulate(plate.size(), [&](index_t k) {
    const index_t i = k / plate[1];
    const index_t j = k % plate[1];
    return (1 - 4 * p.alpha) * u[k] +
           p.alpha * (at(i - 1, j) + at(i + 1, j) + at(i, j - 1) + at(i, j + 1));
  });
}

template <class T>
std::vector<T> stepped(const std::vector<T>& start, const da::shape<2>& plate, heat_kernel kernel,
                       std::initializer_list<index_t> batches) {
  examples::heat_solver<T> solver(da::to_device(start, plate), problem<T>, kernel);
  for (const index_t steps : batches) solver.advance(steps);
  return solver.plate().to_vector();
}

template <class T>
void check_kernels_agree(const da::shape<2>& plate, index_t steps) {
  const auto start = dice(1).values<T>(plate.size(), -1, 1);
  const auto expected = stepped(start, plate, heat_kernel::simple, {steps});
  const auto found = stepped(start, plate, heat_kernel::tuned, {steps});
  CAPTURE(plate, steps);
  CHECK(first_wrong(plate.size(), [&](index_t i) { return found[i] == expected[i]; }) == -1);
}

void check_against_loop(const da::shape<2>& plate) {
  auto expected = dice(2).values<double>(plate.size(), 0, 1);
  const auto u = stepped(expected, plate, heat_kernel::simple, {3});
  for (int step = 0; step < 3; ++step) expected = step_on_host(expected, plate);
  CAPTURE(plate);
  CHECK(first_wrong(plate.size(),
                    [&](index_t i) { return std::abs(u[i] - expected[i]) < 1e-14; }) == -1);
}

}  // namespace

TEST_CASE("the simple stencil equals a plain loop at any size") {
  for (const da::shape<2> plate : std::initializer_list<da::shape<2>>{{1, 1}, {1, 70}, {37, 33}})
    check_against_loop(plate);
}

TEMPLATE_TEST_CASE("the tuned stencils give the simple one's values", "", float, double) {
  check_kernels_agree<TestType>({1, 1}, 5);
  check_kernels_agree<TestType>({1, 301}, 17);
  check_kernels_agree<TestType>({70, 1}, 12);
  check_kernels_agree<TestType>({45, 241}, 31);
}

TEST_CASE("the stencils agree on tall, wide and large plates", "[large]") {
  if (da::is_simulated) SKIP("too large for the simulator");
  check_against_loop({2'200'000, 3});
  check_kernels_agree<double>({2'200'000, 3}, 29);
  check_kernels_agree<float>({3, 2'200'000}, 29);
  check_kernels_agree<double>({3001, 2999}, 300);
  check_kernels_agree<float>({2999, 3001}, 300);
}

TEST_CASE("a pass writes just the rows that it is given") {
  const da::shape<2> plate(40, 9);
  const auto start = dice(5).values<double>(plate.size(), -1, 1);
  const auto whole = stepped(start, plate, heat_kernel::simple, {7});
  for (const heat_kernel kernel : {heat_kernel::tiles, heat_kernel::strips}) {
    da::device_array<double, 2> rows({13, 9});
    examples::tuned_pass(kernel, da::to_device(start, plate), rows, 21, 7, problem<double>);
    CHECK(rows.to_vector() == std::vector(&whole[21 * 9], &whole[34 * 9]));
  }
}

TEST_CASE("a run gives the same values in any batches") {
  const da::shape<2> plate(9, 11);
  const auto start = dice(3).values<double>(plate.size(), -100, 100);
  CHECK(stepped(start, plate, heat_kernel::tuned, {256, 1, 259}) ==
        stepped(start, plate, heat_kernel::simple, {516}));
}

TEST_CASE("a run settles at the first step within the tolerance, after few waits") {
  struct counting_solver : examples::heat_solver<double> {
    // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): the caller is a template.
    double measured_step() { return ++waits, heat_solver::measured_step(); }
    int waits = 0;
  };
  const da::shape<2> plate(12, 17);
  std::vector<double> u(plate.size());
  counting_solver solver{{da::to_device(u, plate), problem<double>, heat_kernel::simple}};
  index_t steps = 0;
  for (bool moves = true; moves; ++steps) {
    const auto before = std::exchange(u, step_on_host(u, plate));
    moves = first_wrong(plate.size(),
                        [&](index_t i) { return std::abs(u[i] - before[i]) < 1e-7; }) >= 0;
  }
  CHECK(examples::run_until_settled(solver, 1e-7, 1'000'000).steps == steps);
  CHECK(solver.waits < steps / 20);
  CHECK(examples::run_until_settled(solver, 1e-12, 10).steps == 10);
}

TEST_CASE("a plate that can't be stepped is refused with the reason") {
  using solver = examples::heat_solver<double>;
  CHECK_ERROR(error, "alpha is 0.26", solver(da::zeros<double>({2, 2}), {.alpha = 0.26}));
  CHECK_ERROR(error, "an edge is inf", solver(da::zeros<double>({2, 2}), {.left = INFINITY}));
  CHECK_ERROR(error, "cell (1, 0) is NaN",
              solver(da::to_device({1.0, 9.0, double{NAN}, 0.0}, {2, 2}), {}));
}

TEST_CASE("the closed form gives NumPy's values, and a plain loop's") {
  const examples::exact_plate heated(512, 512, 0.1, 5000, {0, 1, 0, 0});
  CHECK(std::abs(heated(511, 256) - 0.9747737202566158) < 1e-11);
  CHECK(std::abs(heated(480, 256) - 0.31159646137843733) < 1e-11);

  const da::shape<2> plate(7, 10);
  auto u = dice(4).values<double>(plate.size(), -1, 1);
  const examples::exact_plate exact(7, 10, 0.2, 5, {1, 2, 3, 4},
                                    [&](index_t i, index_t j) { return u[i * 10 + j]; });
  for (int step = 0; step < 5; ++step) u = step_on_host(u, plate);
  CHECK(first_wrong(
            70, [&](index_t k) { return std::abs(exact(k / 10, k % 10) - u[k]) < 1e-12; }) == -1);
}
