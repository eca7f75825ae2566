// python.py holds the records' layout to real libraries. These test ownership, order and refusals.
#include <devarray/dlpack.cuh>

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda/std/complex>

#include <future>

#include "stream_support.cuh"

namespace {

namespace dlpack = da::detail::dlpack;
using versioned_record = dlpack::record<DLManagedTensorVersioned>;

template <class Managed>
void drop_tensor(Managed* tensor) {
  dlpack::read<dlpack::record<Managed>>(tensor).deleter(tensor);
}

/// Another library's tensor of 0 to 5 in shape (2, 3), which a test may spoil.
struct producer {
  static void count_deletion(DLManagedTensorVersioned* self) {
    ++*static_cast<int*>(dlpack::read<versioned_record>(self).manager);
  }

  da::device_array<int> memory = da::arange<int>(6);
  std::array<index_t, 2> extents{2, 3};
  int deletions = 0;
  versioned_record record{
      .abi = {1, 7},
      .manager = &deletions,
      .deleter = count_deletion,
      .flags = 0,
      .contents = {memory.data(),
                   da::is_simulated ? dlpack::device_kind::cpu : dlpack::device_kind::cuda,
                   0,
                   2,
                   {dlpack::number_kind::signed_integer, 32, 1},
                   extents.data(),
                   nullptr,
                   0}};

  DLManagedTensorVersioned* tensor() {
    return reinterpret_cast<DLManagedTensorVersioned*>(&record);
  }
};

__global__ void copy_unseen(std::uintptr_t from, da::view<int> to) {
  for (auto i : da::grid_stride(to.size())) {
    to[i] = reinterpret_cast<const int*>(from)[i];  // NOLINT(performance-no-int-to-ptr)
  }
}

}  // namespace

TEMPLATE_TEST_CASE("any strides cross DLPack both ways, with no copy", "", DLManagedTensor,
                   DLManagedTensorVersioned) {
  dice roll(81);
  const std::size_t used_before = (da::synchronize(), da::memory_info().pool_used);
  for (int round = 0; round < 20; ++round) {
    const da::shape extents(roll.between(0, 4), roll.between(1, 5), roll.between(1, 7));
    const auto values = roll.values<float>(extents.size(), -9, 9);
    auto a = scattered(roll, values, extents);
    const auto b = da::from_dlpack<float, 3>(da::to_dlpack<TestType>(a));
    CHECK(b.data() == a.data());
    a = {};
    CHECK(b.shape() == extents);
    CHECK(b.to_vector() == values);
  }
  CHECK(da::from_dlpack<int, 0>(da::to_dlpack<TestType>(da::arange<int>(9)[7])).item() == 7);
  CHECK(da::from_dlpack<int>(da::to_dlpack<TestType>(da::device_array<int>())).empty());
  da::synchronize();
  CHECK(da::memory_info().pool_used == used_before);
}

TEST_CASE("element types have DLPack's codes") {
  const auto code_of = []<class T>(T /*value*/) {
    auto* const tensor = da::to_dlpack(da::device_array<T>(1));
    const dlpack::data_type type = dlpack::read<versioned_record>(tensor).contents.type;
    drop_tensor(tensor);
    return std::array<int, 3>{static_cast<int>(type.kind), type.bits, type.lanes};
  };
  CHECK(code_of(std::int8_t()) == std::array{0, 8, 1});
  CHECK(code_of(std::uint64_t()) == std::array{1, 64, 1});
  CHECK(code_of(__half()) == std::array{2, 16, 1});
  CHECK(code_of(__nv_bfloat16()) == std::array{4, 16, 1});
  CHECK(code_of(cuda::std::complex<double>()) == std::array{5, 128, 1});
  CHECK(code_of(true) == std::array{6, 8, 1});
}

TEST_CASE("a foreign tensor is given back once, after the work on it") {
  producer other;
  other.extents[0] = 1;
  other.record.contents.byte_offset = 3 * sizeof(int);
  auto row = da::from_dlpack<int, 2>(other.tensor())[0];
  const da::stream stream;
  on(stream, [&] { delay(), row *= 2; });
  CHECK(other.deletions == 0);
  row = {};
  CHECK(other.deletions == 1);
  CHECK(other.memory.to_vector() == std::vector{0, 1, 2, 6, 8, 10});
}

TEST_CASE("elements that overlap cross DLPack only to be read") {
  auto row = da::arange<int>(3);
  DLManagedTensorVersioned* const spread = da::to_dlpack(row.broadcast_to({2, 3}));
  CHECK(dlpack::read<versioned_record>(spread).flags == dlpack::read_only_flag);
  drop_tensor(spread);

  producer other;
  std::array<index_t, 2> strides{1, 1};
  other.record.contents.strides = strides.data();
  auto windows = da::from_dlpack<int, 2>(other.tensor());
  CHECK_ERROR(shape_error, "strides (1, 1): its elements overlap", windows += 10);
  CHECK(windows.to_vector() == std::vector{0, 1, 2, 1, 2, 3});
  auto room = da::zeros<int>(8);
  da::wrap(room.data(), {2, 3}, {3, 2}) += 1;  // Its rows only take turns.
  CHECK(room.to_vector() == std::vector{1, 0, 1, 1, 1, 1, 0, 1});
}

TEST_CASE("a negative stride that was divided as an unsigned number is restored") {
  producer other;
  const std::array<index_t, 2> strides{3, (index_t{1} << 62) - 1};
  other.record.contents.strides = strides.data();
  other.record.contents.byte_offset = 2 * sizeof(int);
  const auto a = da::from_dlpack<int, 2>(other.tensor());
  CHECK(a.strides() == da::indices(3, -1));
  CHECK(a.to_vector() == std::vector{2, 1, 0, 5, 4, 3});
}

TEST_CASE("another thread can use the device while a tensor's deleter waits") {
  static std::future<void> wait;
  static bool ended_in_time = false;
  producer other;
  other.record.deleter = [](DLManagedTensorVersioned* /*self*/) {
    wait = std::async(std::launch::async, [] { da::synchronize(); });
    ended_in_time = wait.wait_for(std::chrono::minutes(1)) == std::future_status::ready;
  };
  static_cast<void>(da::from_dlpack<int, 2>(other.tensor()));
  wait.get();
  CHECK(ended_in_time);
}

TEST_CASE("other streams wait for what a tensor's producer queued") {
  producer other;
  const da::stream producing;
  const da::stream consuming;
  da::synchronize();
  const auto a = on(producing, [&] {
    delay();
    other.memory.assign(5);
    return da::from_dlpack<const int, 2>(other.tensor());
  });
  CHECK(on(consuming, [&] { return a.to_vector(); }) == std::vector(6, 5));
}

TEST_CASE("a consumer may drop a tensor while its work on it is queued") {
  const foreign_stream foreign;
  const da::stream mine;
  for (cudaStream_t theirs : {foreign.get(), cudaStreamLegacy}) {
    auto seen = da::zeros<int>(1000);
    auto a = da::full(1000, 3);
    auto* const tensor = on(theirs, [&] { return da::to_dlpack(std::as_const(a)); });
    on(mine, [&] { return a.at(0); });
    on(theirs, [&] {
      delay();
      const void* const address = dlpack::read<versioned_record>(tensor).contents.data;
      da::launch(copy_unseen, {1, 32}, reinterpret_cast<std::uintptr_t>(address), seen);
    });
    drop_tensor(tensor);
    on(mine, [&] { a.assign(4); });
    mine.synchronize();
    CHECK(seen.to_vector() == std::vector(1000, 3));
  }
}

TEST_CASE("a tensor that can't be an array is refused, and stays the caller's") {
  producer other;
  const auto take = [&] { return da::from_dlpack<int, 2>(other.tensor()); };
  CHECK_ERROR(error, "holds int32, not float32", da::from_dlpack<float, 2>(other.tensor()));
  CHECK_ERROR(shape_error, "(2, 3) has rank 2, not 1", da::from_dlpack<int>(other.tensor()));
  CHECK_ERROR(error, "is null", da::from_dlpack<int>(static_cast<DLManagedTensor*>(nullptr)));

  dlpack::tensor& contents = other.record.contents;
  contents.byte_offset = 1;
  CHECK_ERROR(error, "isn't aligned to the 4 bytes", take());
  contents.data = nullptr;
  CHECK_ERROR(error, "no memory", take());
  other.extents[1] = -3;
  CHECK_ERROR(shape_error, "negative extent", take());
  contents.type.lanes = 4;
  CHECK_ERROR(error, "holds int32x4", take());
  contents.place = da::is_simulated ? dlpack::device_kind::cuda : dlpack::device_kind::cpu;
  CHECK_ERROR(error, "host memory", take());
  other.record.abi = {2, 0};
  CHECK_ERROR(error, "DLPack 2.0", take());
  CHECK(other.deletions == 0);

  auto* const read_only = da::to_dlpack(std::as_const(other.memory));
  CHECK_ERROR(error, "read-only", da::from_dlpack<int>(read_only));
  CHECK(da::from_dlpack<const int>(read_only).at(5) == 5);
  CHECK_ERROR(error, "can't be captured",
              da::capture([&] { drop_tensor(da::to_dlpack(other.memory)); }));
}
