#include "support.cuh"

// Defined in plain.cpp, which no CUDA compiler sees.
da::device_array<int> middle_row_of_new_matrix();

TEST_CASE("devices describe themselves") {
  REQUIRE(da::is_available());
  const da::device_info device = da::current_device();
  CHECK(da::devices().at(device.id).name == device.name);
  CHECK(device.multiprocessors > 0);
  CHECK(device.total_memory >= free_device_bytes());
  CHECK(device.compute_capability >= da::capability{6, 1});
  CHECK_ERROR(cuda_error, "selecting device 99 of", da::device_scope(99));
  CHECK(cudaGetLastError() == cudaSuccess);
}

TEST_CASE("device_scope selects a device and puts the old one back") {
  const int last = da::devices().back().id;
  {
    const da::device_scope scope(last);
    CHECK(da::zeros<int>(1).device() == last);
  }
  CHECK(da::current_device().id == 0);
}

TEST_CASE("out of memory says what was asked, and the program carries on", "[alone]") {
  const auto a = da::to_device({1, 2});
  CHECK((a + a).to_vector() == std::vector{2, 4});
  const std::size_t before = free_device_bytes();
  const std::size_t total = da::current_device().total_memory;
  for (const std::size_t bytes : {std::size_t{1} << 50, total}) {
    try {
      const auto too_large = da::empty<char>(bytes);
      FAIL("it was allocated");
    } catch (const da::out_of_memory& error) {
      CHECK(error.asked() == bytes);
      CHECK(error.total() == total);
      CHECK(error.free() >= before);
    }
  }
  CHECK_ERROR(out_of_memory, "asked for 1.00 PiB, with ", da::empty<char>(index_t{1} << 50));
  CHECK((a + a).to_vector() == std::vector{2, 4});
  CHECK(free_device_bytes() >= before);
}

TEST_CASE("the user's own unchecked failure doesn't become ours") {
  REQUIRE(cudaSetDevice(99) != cudaSuccess);
  CHECK((da::arange<int>(2) + 1).to_vector() == std::vector{1, 2});
  CHECK(cudaGetLastError() == cudaErrorInvalidDevice);
}

TEST_CASE("benchmark runs the function and gives consistent statistics") {
  auto count = da::zeros<int>(1);
  int calls = 0;
  const da::timing time = da::benchmark([&] {
    count += 1;
    ++calls;
  });
  CHECK(calls >= 5);
  CHECK(count.item() == calls);
  CHECK(time.min.count() > 0);
  CHECK(time.min <= time.median);
  CHECK(time.min <= time.mean * 1.0001);
  CHECK(time.stddev.count() >= 0);
}

TEST_CASE("a plain .cpp file can allocate, slice and pass arrays") {
  auto row = middle_row_of_new_matrix();
  row.assign(4);
  CHECK(row.to_vector() == std::vector{4, 4});
}
