// Distributed arrays against the host. Every rank runs every test, in order.
#include <devarray/mpi.cuh>

#include "stencil_model.cuh"
#include "support.cuh"

#include <cuda_fp16.h>
#include <catch2/catch_session.hpp>

#include <sys/resource.h>

#include <csignal>

namespace {

namespace fs = std::filesystem;
namespace model = stencil_model;

int this_rank = 0;
int ranks = 1;

template <class T, int N>
auto own_part(const da::distributed_array<T, N>& array, const std::vector<T>& whole) {
  const auto first =
      whole.begin() + (whole.empty() ? 0 : array.size() / array.shape()[0] * array.offset());
  return std::vector<T>(first, first + array.local().size());
}

template <class T, int N>
da::distributed_array<T, N> spread(const std::vector<T>& whole, const da::shape<N>& extents) {
  da::distributed_array<T, N> array(MPI_COMM_WORLD, extents);
  array.local().copy_from_host(own_part(array, whole));
  return array;
}

template <class T, int N>
bool holds(const da::distributed_array<T, N>& array, const std::vector<T>& whole) {
  return array.local().to_vector() == own_part(array, whole);
}

template <class F, class... Ts, int N>
void check_iterate(model::outside kind, const da::shape<N>& extents, index_t steps) {
  CAPTURE(this_rank, int(kind), extents, steps);
  const auto check = [&](std::vector<Ts>... cells) {
    const auto run = [&](da::distributed_array<Ts, N>... arrays) {
      model::stencil_with<N>(F(), kind).iterate(steps, arrays...);
      model::iterate<F>(steps, kind, extents, cells...);
      CHECK((holds(arrays, cells) && ...));
    };
    run(spread(cells, extents)...);
  };
  check(model::random_cells<Ts>(extents.size(), sizeof(Ts))...);
}

using plate_rule = model::scramble<std::uint32_t, 2, 1>;

/// Reads past its radius in the grid's last row.
struct overreach {
  __device__ double operator()(da::window<double, 1> u) const {
    return u(u.position()[0] == 39 ? 2 : 0);
  }
};

/// A folder that every rank works in, and that goes with the test.
class shared_folder {
 public:
  shared_folder() {
    int owner = getpid();
    MPI_Bcast(&owner, 1, MPI_INT, 0, MPI_COMM_WORLD);
    path_ = fs::temp_directory_path() / ("devarray-mpi-" + std::to_string(owner));
    if (this_rank == 0) fs::create_directories(path_ / "elsewhere");
    MPI_Barrier(MPI_COMM_WORLD);
    fs::current_path(path_);
  }
  shared_folder(const shared_folder&) = delete;
  shared_folder& operator=(const shared_folder&) = delete;
  ~shared_folder() {
    std::error_code ignored;
    fs::current_path(before_, ignored);
    MPI_Barrier(MPI_COMM_WORLD);
    if (this_rank == 0) fs::remove_all(path_, ignored);
  }

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path before_ = fs::current_path();
  fs::path path_;
};

}  // namespace

TEST_CASE("the ranks' rows follow each other, and differ in number by at most one") {
  for (const index_t rows : {0, 2, 7, 10}) {
    const da::distributed_array<float, 2> array(MPI_COMM_WORLD, {rows, 3});
    index_t own = array.local().shape(0);
    index_t end = 0;
    MPI_Scan(&own, &end, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    CHECK(array.offset() + own == end);
    CHECK((own == rows / ranks || own == rows / ranks + 1));
    CHECK((this_rank + 1 < ranks || end == rows));
    CHECK(array.local().device() == this_rank % std::ssize(da::devices()));
  }
}

TEST_CASE("iterate matches the host with every boundary") {
  for (const model::outside kind : model::every_boundary) {
    check_iterate<plate_rule, std::uint32_t>(kind, da::shape(33, 5), 5);
    check_iterate<model::coupled, double, std::uint16_t, std::uint8_t>(kind, da::shape(7, 4), 5);
  }
}

TEST_CASE("iterate matches the host with fewer rows than ranks, or than the radius") {
  for (const model::outside kind : model::every_boundary) {
    check_iterate<plate_rule, std::uint32_t>(kind, da::shape(2, 5), 3);
    check_iterate<model::coupled, double, std::uint16_t, std::uint8_t>(kind, da::shape(1, 5), 2);
  }
  check_iterate<plate_rule, std::uint32_t>(model::outside::wrap, da::shape(0, 5), 3);
  check_iterate<plate_rule, std::uint32_t>(model::outside::wrap, da::shape(4, 0), 3);
}

TEST_CASE("iterate matches the host in three dimensions, and on large grids") {
  using block_rule = model::scramble<std::uint32_t, 3, 1>;
  check_iterate<block_rule, std::uint32_t>(model::outside::wrap, da::shape(11, 3, 4), 4);
  if (da::is_simulated) return;
  for (const model::outside kind : {model::outside::wrap, model::outside::reflect}) {
    check_iterate<plate_rule, std::uint32_t>(kind, da::shape(301, 257), 37);
    const da::shape extents(6001, 4003);
    const auto cells = model::random_cells<std::uint32_t>(extents.size(), 1);
    auto parts = spread(cells, extents);
    auto whole = da::to_device(cells, extents);
    const auto stencil = model::stencil_with<2>(plate_rule(), kind);
    stencil.iterate(29, parts);
    for (int step = 0; step < 29; ++step) whole = stencil(whole);
    CHECK(holds(parts, whole.to_vector()));
  }
}

TEST_CASE("halos can go straight from the device's memory") {
  // The simulator's device memory is the host's, so any MPI can read it.
  bool& is_direct = da::detail::mpi_reads_device_memory();
  const bool was_direct = std::exchange(is_direct, is_direct || da::is_simulated);
  check_iterate<model::coupled, double, std::uint16_t, std::uint8_t>(model::outside::wrap,
                                                                     da::shape(23, 4), 9);
  is_direct = was_direct;
}

TEST_CASE("a glider crosses the corner of a wrapped grid") {
  const auto glider_at = [](index_t shift) {
    std::vector<std::uint8_t> cells(7 * 6);
    for (const auto [i, j] :
         std::initializer_list<da::indices<2>>{{0, 1}, {1, 2}, {2, 0}, {2, 1}, {2, 2}})
      cells[(i + 4 + shift) % 7 * 6 + (j + 3 + shift) % 6] = 1;
    return cells;
  };
  auto board = spread(glider_at(0), da::shape(7, 6));
  da::stencil(model::life(), da::boundary::wrap).iterate(12, board);
  CHECK(holds(board, glider_at(3)));
}

TEST_CASE("iterate_until stops at the same step on every rank as in one process") {
  const da::stencil relax(model::relax(), da::boundary::constant(0.0, 1.0));
  auto whole = da::zeros<double>(9);
  auto parts = spread(whole.to_vector(), whole.shape());
  CHECK(relax.iterate_until(1e-3, 1000, parts) == relax.iterate_until(1e-3, 1000, whole));
  CHECK(holds(parts, whole.to_vector()));

  if (this_rank == ranks - 1) parts.local()(0) = NAN;
  CHECK_LOCATED(error, "a field has a NaN", relax.iterate_until(1e-9, 1000, parts));
}

TEST_CASE("reductions give the whole array's values on every rank") {
  for (const da::shape<2> extents : std::initializer_list<da::shape<2>>{{23, 3}, {2, 4}}) {
    auto values = dice(1).values<double>(extents.size(), 0.5, 1.5);
    values[3] = values.back() = 2;
    values[5] = 0;
    const auto parts = spread(values, extents);
    const double total = std::reduce(values.begin(), values.end());
    const double squares = std::transform_reduce(values.begin(), values.end(), values.begin(), 0.0);
    const auto count = static_cast<double>(values.size());
    const auto is_near = [](const da::device_array<double, 0>& found, double expected) {
      return std::abs(found.item() - expected) < 1e-11;
    };
    CHECK(is_near(da::sum(parts), total));
    CHECK(is_near(da::mean(parts), total / count));
    CHECK(is_near(da::var(parts), (squares - total * total / count) / count));
    CHECK(is_near(da::stddev(parts, da::ddof(1)),
                  std::sqrt((squares - total * total / count) / (count - 1))));
    CHECK(is_near(da::dot(parts, parts), squares));
    CHECK(is_near(da::norm(parts), std::sqrt(squares)));
    CHECK(is_near(da::reduce(parts, 100.0, da::detail::add_fn()), 100 + total));
    CHECK(da::prod(parts).item() == 0);
    CHECK(da::min(parts).item() == 0);
    CHECK(da::max(parts).item() == 2);
    CHECK(da::argmin(parts).item() == 5);
    CHECK(da::argmax(parts).item() == 3);
    CHECK(da::count_nonzero(parts).item() == extents.size() - 1);
    CHECK(da::any_of(parts).item());
    CHECK(!da::all_of(parts).item());
  }
  const auto with_nan = spread(std::vector{1.0, 2.0, 3.0, double{NAN}}, da::shape(2, 2));
  CHECK(std::isnan(da::max(with_nan).item()));
  CHECK(da::argmin(with_nan).item() == 3);
  const auto halves =
      spread(std::vector<__half>{6e4F, 6e4F, -6e4F, -6e4F, 1.0F, 2.0F}, da::shape(6));
  CHECK(float(da::sum(halves).item()) == 3);
  const auto empty = spread(std::vector<double>(), da::shape(0, 2));
  CHECK(da::sum(empty).item() == 0);
  CHECK_ERROR(shape_error, "", da::argmax(empty));
}

TEST_CASE("all ranks write and read one file") {
  const shared_folder folder;
  for (const da::shape<2> extents : std::initializer_list<da::shape<2>>{{13, 3}, {2, 5}, {0, 3}}) {
    const auto values = dice(2).values<float>(extents.size(), -1, 1);
    da::save_npy("u.npy", spread(values, extents));
    CHECK(da::npy_info("u.npy").shape == std::vector(extents.begin(), extents.end()));
    CHECK(da::load_npy<float, 2>("u.npy").to_vector() == values);
    CHECK(holds(da::load_npy<float, 2>(MPI_COMM_WORLD, "u.npy"), values));
  }

  INFO("a rank that can't see the file sends its rows");
  const auto values = dice(3).values<float>(26, -1, 1);
  auto parts = spread(values, da::shape(13, 2));
  if (this_rank % 2 == 1) fs::current_path("elsewhere");
  da::save_npy("v.npy", parts);
  CHECK(da::load_npy<float, 2>(folder.path() / "v.npy").to_vector() == values);

  parts.local() = 0;
  if (ranks > 1) CHECK_ERROR(io_error, "v.npy: can't open it", da::load_npy("v.npy", parts));
  CHECK_ERROR(io_error, "its shape is (0, 3), but the array's is (13, 2)",
              da::load_npy(folder.path() / "u.npy", parts));
  CHECK(holds(parts, std::vector<float>(26)));
}

TEST_CASE("the manual's distributed array") {
  const shared_folder folder;
  const da::stencil relax(model::relax(), da::boundary::wrap);
#include "docs/mpi_1.inc"
  CHECK(std::abs(total - 4950) < 1e-9);
  CHECK(da::load_npy<double>("line.npy").at(50) == 50);
}

TEST_CASE("a save that fails on one rank leaves the old file, and no other") {
  const shared_folder folder;
  const auto old = dice(4).values<float>(5000, -1, 1);
  auto parts = spread(old, da::shape(1000, 5));
  da::save_npy("u.npy", parts);
  parts.local() = 0;

  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{1000, usual.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  std::string message;
  if (this_rank == ranks - 1) setrlimit(RLIMIT_FSIZE, &tight);
  try {
    da::save_npy("u.npy", parts);
  } catch (const da::io_error& failure) {
    message = failure.what();
  }
  setrlimit(RLIMIT_FSIZE, &usual);
  MPI_Barrier(MPI_COMM_WORLD);
  CHECK(message.find("u.npy: can't write it") != std::string::npos);
  CHECK(da::load_npy<float, 2>("u.npy").to_vector() == old);
  CHECK(std::distance(fs::directory_iterator("."), {}) == 2);
  CHECK_ERROR(io_error, "missing/u.npy: can't open it", da::save_npy("missing/u.npy", parts));
}

TEST_CASE("a mistake on any rank is thrown on all") {
  const da::stencil relax(model::relax(), da::boundary::wrap);
  const auto cells = dice(5).values<double>(40, 0, 1);
  auto line = spread(cells, da::shape(40));
  CHECK_ERROR(error, "the number of steps is negative", relax.iterate(-1, line));
  CHECK_ERROR(shape_error, "not (40,) and (39,)",
              da::dot(line, da::distributed_array<double>(MPI_COMM_WORLD, 39)));
  if (ranks > 1) {
    CHECK_ERROR(error, "steps is 2 on rank 0, but 3 on rank 1", relax.iterate(2 + this_rank, line));
    CHECK_ERROR(shape_error, "the shape is (4,) on rank 0, but (5,) on rank 1",
                da::distributed_array<double>(MPI_COMM_WORLD, 4 + this_rank));
    CHECK_ERROR(error, "the tolerance is 1 on rank 0, but 2",
                relax.iterate_until(1 + this_rank, 9, line));
    CHECK_ERROR(error, "must be 0 or more", relax.iterate_until(this_rank == 1 ? NAN : 1, 9, line));
    CHECK_ERROR(shape_error, "the same ranks",
                da::dot(line, da::distributed_array<double>(MPI_COMM_SELF, 40)));
  }
  CHECK(holds(line, cells));
  if (da::is_simulated) {
    CHECK_ERROR(index_error, "offset 2 is past the window's radius of 1",
                da::stencil(overreach(), da::boundary::wrap).iterate(40, line));
  }
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &this_rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const da::distributed_array<int> outlives_mpi(MPI_COMM_WORLD, 3);
  const int status = Catch::Session().run(argc, argv);
  MPI_Finalize();
  return status;
}
