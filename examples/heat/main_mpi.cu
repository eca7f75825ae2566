// The heat example with the plate's rows split among MPI ranks.
#include "options.cuh"
#include "picture.cuh"
#include "solver.cuh"

#include <devarray/mpi.cuh>

namespace examples {
namespace {

double over_all_ranks(double value, MPI_Op combine) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, combine, MPI_COMM_WORLD);
  return value;
}

int about_world(int (*query)(MPI_Comm, int*)) {
  int answer = 0;
  query(MPI_COMM_WORLD, &answer);
  return answer;
}

template <std::floating_point T>
struct distributed_solver {
  void advance(da::index_t steps) { heat_stencil(problem).iterate(steps, plate); }

  double measured_step() {
    const auto before = plate.local().copy();
    advance(1);
    return over_all_ranks(before.empty() ? 0 : da::max(da::abs(plate.local() - before)).item(),
                          MPI_MAX);
  }

  heat_problem<T> problem;
  da::distributed_array<T, 2> plate;
};

/// Each rank paints its own rows, and leaves the others' at 0.
template <class T>
void save_picture_in_parts(const heat_options& given, distributed_solver<T>& solver) {
  const auto own = solver.plate.local();
  const auto [coldest, hottest] = value_range(own, solver.problem);
  const double low = over_all_ranks(coldest, MPI_MIN);
  const picture_layout layout({given.rows, given.cols}, low, over_all_ranks(hottest, MPI_MAX));
  auto picture = painted(own, solver.plate.offset(), solver.problem, layout);
  const bool saves = about_world(MPI_Comm_rank) == 0;
  MPI_Reduce(saves ? MPI_IN_PLACE : picture.data(), picture.data(),
             static_cast<int>(picture.size() * sizeof(rgb)), MPI_BYTE, MPI_BOR, 0, MPI_COMM_WORLD);
  if (saves) save_picture(given.png, picture);
}

template <class T>
void solve(const heat_options& given) {
  distributed_solver<T> solver{given.problem<T>(), {MPI_COMM_WORLD, {given.rows, given.cols}}};
  const bool speaks = about_world(MPI_Comm_rank) == 0;
  if (speaks) print_back_end();
  if (speaks) given.print();
  const da::index_t first = solver.plate.offset();
  solver.plate.local() = given.start<T>(first, first + solver.plate.local().shape(0));
  require_solvable(solver.plate.local(), solver.problem, first);

  settled end;
  const double seconds = wall_seconds([&] {
    progress_line progress;
    end = given.run(solver, speaks ? progress.reporter() : progress_fn());
  });
  const double sum = da::sum<double>(solver.plate).item();
  if (speaks) given.print(end, std::to_string(about_world(MPI_Comm_size)) + " ranks", seconds, sum);
  if (!given.output.empty()) da::save_npy(given.output, solver.plate);
  if (!given.png.empty()) save_picture_in_parts(given, solver);
  if (speaks) given.require_settled(end);
}

}  // namespace
}  // namespace examples

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  examples::heat_options given;
  examples::command_line cli("Steps the heat equation on several GPUs. Start it with mpirun.");
  given.declare(cli);
  const int status = cli.run(argc, argv, [&] {
    given.complete(cli);
    given.dtype == "f32" ? examples::solve<float>(given) : examples::solve<double>(given);
  });
  // The other ranks may be waiting for this one.
  std::fflush(stdout);
  if (status != 0) MPI_Abort(MPI_COMM_WORLD, status);
  MPI_Finalize();
}
