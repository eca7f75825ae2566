// The heat example with the plate's rows split among MPI ranks.
#include "options.cuh"
#include "picture.cuh"
#include "slab.cuh"

#include <fstream>

namespace examples {
namespace {

/// Ranks on one machine take its GPUs in turn.
int device_for_this_rank() {
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  int local_rank = 0;
  MPI_Comm_rank(machine, &local_rank);
  MPI_Comm_free(&machine);
  return local_rank % std::max(static_cast<int>(da::devices().size()), 1);
}

/// Version 1 of the format, padded as NumPy pads it.
template <class T>
std::string npy_preamble(const da::shape<2>& extents) {
  std::string dict = "{'descr': '<f" + std::to_string(sizeof(T)) +
                     "', 'fortran_order': False, 'shape': " + to_text(extents) + ", }";
  dict.resize(117, ' ');
  return std::string("\x93NUMPY\1\0\x76\0", 10) + dict + '\n';
}

/// Rank 0 writes the file, a few megabytes at a time, so the ranks need share no file system. A
/// failure leaves the old one.
template <class T>
void save_in_turn(const std::string& path, const da::device_array<T, 2>& own,
                  const row_split& split) {
  const da::index_t piece = 1 << 20;
  const auto own_piece = [&](da::index_t at) {
    return own.ravel()({at, at + piece}).copy_to_host();
  };
  if (split.rank != 0) {
    for (da::index_t at = 0; at < own.size(); at += piece) {
      const auto values = own_piece(at);
      MPI_Ssend(values.data(), static_cast<int>(values.size()), mpi_type<T>(), 0, 1,
                MPI_COMM_WORLD);
    }
    return;
  }

  const std::string partial = path + ".partial";
  std::ofstream file(partial, std::ios::binary);
  file << npy_preamble<T>({split.rows, own.shape(1)});
  for (int owner = 0; owner < split.ranks; ++owner) {
    const da::index_t size = (split.start_of(owner + 1) - split.start_of(owner)) * own.shape(1);
    for (da::index_t at = 0; at < size; at += piece) {
      auto values = owner == 0 ? own_piece(at) : da::host_array<T>(std::min(piece, size - at));
      if (owner > 0) {
        MPI_Recv(values.data(), static_cast<int>(values.size()), mpi_type<T>(), owner, 1,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      }
      file.write(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
    }
  }
  file.close();
  std::error_code failure;
  if (file) std::filesystem::rename(partial, path, failure);
  if (file && !failure) return;
  std::filesystem::remove(partial, failure);
  throw std::runtime_error(path + ": can't write it");
}

/// Each rank paints its own rows, and leaves the others' at 0.
template <class T>
void save_picture_in_parts(const heat_options& given, const da::device_array<T, 2>& own,
                           const row_split& split) {
  const auto [coldest, hottest] = value_range(own, given.problem<T>());
  const double low = over_all_ranks(coldest, MPI_MIN);
  const picture_layout layout({given.rows, given.cols}, low, over_all_ranks(hottest, MPI_MAX));
  auto picture = painted(own, split.first(), given.problem<T>(), layout);
  MPI_Reduce(split.rank == 0 ? MPI_IN_PLACE : picture.data(), picture.data(),
             static_cast<int>(picture.size() * sizeof(rgb)), MPI_BYTE, MPI_BOR, 0, MPI_COMM_WORLD);
  if (split.rank == 0) save_picture(given.png, picture);
}

template <class T>
void solve(const heat_options& given) {
  const row_split split(given.rows);
  const bool speaks = split.rank == 0;
  if (speaks) print_back_end();
  if (speaks) given.print();
  slab_solver<T> solver(given.start<T>(split.first(), split.end()), split, given.problem<T>());

  settled end;
  const double seconds = wall_seconds([&] {
    progress_line progress;
    end = given.run(solver, speaks ? progress.reporter() : progress_fn());
  });
  const da::device_array<T, 2> own = solver.own_rows();
  const double sum = over_all_ranks(da::sum<double>(own.ravel()).item(), MPI_SUM);
  if (speaks) given.print(end, std::to_string(split.ranks) + " ranks", seconds, sum);
  if (!given.output.empty()) save_in_turn(given.output, own, split);
  if (!given.png.empty()) save_picture_in_parts(given, own, split);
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
    const devarray::device_scope device(examples::device_for_this_rank());
    given.complete(cli);
    given.dtype == "f32" ? examples::solve<float>(given) : examples::solve<double>(given);
  });
  // The other ranks may be waiting for this one.
  std::fflush(stdout);
  if (status != 0) MPI_Abort(MPI_COMM_WORLD, status);
  MPI_Finalize();
}
