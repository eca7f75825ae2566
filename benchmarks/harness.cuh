// What a benchmark is, and how it is timed.
#pragma once

#include "common/report.cuh"

#include <cublas_v2.h>

#include <functional>
#include <string>
#include <vector>

namespace bench {

namespace da = devarray;
using da::_, da::axis, da::keepdims, da::newaxis;

inline constexpr da::index_t large = da::index_t{1} << 28;
inline constexpr int usual_rounds = 21;
inline constexpr int sweep_rounds = 3;
inline const std::string copy_bandwidth = "device copy bandwidth";

using call = std::function<void()>;

/// Seconds for one call of each side.
struct result {
  double seconds;
  double against_seconds;
  double bytes = 0;  ///< What a call must move through device memory, where that is its limit.

  [[nodiscard]] double ratio() const { return against_seconds / seconds; }
  [[nodiscard]] result moving(da::index_t moved) const {
    return {seconds, against_seconds, static_cast<double>(moved)};
  }
};

/// `run` checks both sides' results, throws if one is wrong, and then times them.
struct row {
  std::string id;
  std::string against;
  std::function<result()> run;
};

std::vector<row> launch_rows();
std::vector<row> collective_rows();
std::vector<row> ufunc_rows();
std::vector<row> memory_rows();
std::vector<row> reduce_rows();
std::vector<row> strided_rows();
std::vector<row> notation_rows();
std::vector<row> chain_rows();
std::vector<row> pair_rows();
std::vector<row> algorithm_rows();
std::vector<row> along_axis_rows();
std::vector<row> vendor_rows();
std::vector<row> floyd_warshall_rows();
std::vector<row> stencil_rows();
std::vector<row> heat_rows();
std::vector<row> matmul_rows();
void print_dot_table();

/// As it stands in a row's id: "512x512".
template <int N>
std::string name_of(const da::shape<N>& extents) {
  std::string name = std::to_string(extents[0]);
  for (int k = 1; k < N; ++k) name += "x" + std::to_string(extents[k]);
  return name;
}

/// A row for each aspect ratio of 2^28 floats, and for a few narrow axes that no pack divides.
inline void add_sweep(std::vector<row>& rows, const std::string& name,
                      const std::function<result(const da::shape<2>&)>& run) {
  const auto add = [&](da::index_t height, da::index_t width) {
    rows.push_back({"sweep/" + name + "/" + name_of(da::shape(height, width)), copy_bandwidth,
                    [=] { return run({height, width}); }});
  };
  for (da::index_t width = 4; width <= large / 4;
       width *= width < 64 || width >= large / 64 ? 2 : 4) {
    add(large / width, width);
  }
  for (const da::index_t narrow : {3, 21}) {
    add(large / narrow, narrow);
    add(narrow, large / narrow);
  }
}

inline result slowest(const std::vector<result>& all) {
  return std::ranges::min(all, {}, &result::ratio);
}

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw da::cuda_error(status, "the peer's call");
}

inline void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

using cublas_handle = std::unique_ptr<cublasContext, decltype(&cublasDestroy)>;

inline cublas_handle make_cublas() {
  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle));
  return {handle, cublasDestroy};
}

/// A CUB call, with its workspace made ahead of the timing.
template <std::invocable<void*, std::size_t&> Call>
call cub_call(Call run) {
  std::size_t bytes = 0;
  check(run(nullptr, bytes));
  const auto workspace = std::make_shared<da::device_array<std::byte>>(da::shape<1>(bytes));
  return [=, at = workspace->data()]() mutable {
    bytes = static_cast<std::size_t>(workspace->size());
    check(run(at, bytes));
  };
}

/// Times the two in alternating batches of about 10 ms, each ended by a wait, and takes the
/// medians.
inline result compare(const call& ours, const call& theirs, int rounds = usual_rounds) {
  const auto batch = [](const call& fn, int calls) {
    const double seconds = examples::wall_seconds([&] {
      for (int i = 0; i < calls; ++i) fn();
    });
    return seconds / calls;
  };
  const auto calls_for = [&](const call& fn) {
    fn();
    const double once = batch(fn, 1);
    return once > 10e-3 ? 1 : static_cast<int>(std::ceil(10e-3 / batch(fn, 4)));
  };
  const std::array calls{calls_for(ours), calls_for(theirs)};

  std::array<std::vector<double>, 2> samples;
  for (int round = 0; round < 2 * rounds; ++round) {
    const int side = (round + round / 2) % 2;  // Neither always goes first.
    samples[side].push_back(batch(side == 0 ? ours : theirs, calls[side]));
  }
  for (auto& side : samples) std::ranges::sort(side);
  return {samples[0][rounds / 2], samples[1][rounds / 2]};
}

/// How many sets of arrays to rotate through, so that the cache never holds the next call's.
inline std::size_t sets_for(double bytes_per_call) {
  return static_cast<std::size_t>(std::ceil(512e6 / bytes_per_call));
}

template <class T>
__global__ void fill_random(da::view<T> out, std::uint64_t seed, double scale) {
  for (const da::index_t i : da::grid_stride(out.size())) {
    std::uint64_t bits = (seed << 40) + static_cast<std::uint64_t>(i);
    for (int round = 0; round < 3; ++round) bits = (bits ^ bits >> 29) * 0x9e3779b97f4a7c15U + 1;
    out[i] = static_cast<T>(static_cast<double>(bits >> 11) * 0x1p-53 * scale);
  }
}

/// Uniform from 0 to `scale`, and different at each call.
template <class T>
da::device_array<T> random_array(da::index_t n, double scale) {
  static std::uint64_t seed = 0;
  da::device_array<T> array(n);
  da::launch(fill_random<T>, da::saturate(), array, ++seed, scale);
  return array;
}

/// Calls `is_right(i, j)` at the corners and at scattered positions.
template <std::predicate<da::index_t, da::index_t> IsRight>
void verify_samples(const da::shape<2>& extents, IsRight is_right) {
  examples::verify("devarray", 64, [&](da::index_t k) {
    const da::index_t flat = (extents.size() - 1) * k / 63;
    return is_right(flat / extents[1], flat % extents[1]);
  });
}

inline void require_near(const char* side, double value, double expected, double tolerance = 1e-6) {
  examples::verify(side, 1, [&](da::index_t) {
    return examples::is_close(value, expected, tolerance * expected);
  });
}

/// `cudaMemcpyAsync` between two 1 GiB arrays: the ceiling for memory-bound work.
class device_copy {
 public:
  static constexpr da::index_t elements = da::index_t{1} << 28;
  static constexpr double bytes = 2.0 * elements * sizeof(float);  ///< Read and written.

  void operator()() {
    check(cudaMemcpyAsync(to_.data(), from_.data(), from_.nbytes(), cudaMemcpyDeviceToDevice));
  }

 private:
  da::device_array<float> from_ = random_array<float>(elements, 1);
  da::device_array<float> to_ = da::empty_like(from_);
};

/// Against the time that the copy would take to move `bytes`.
inline result compare_with_copy(const call& ours, double bytes, int rounds = usual_rounds) {
  device_copy copy;
  const result timed = compare(ours, std::ref(copy), rounds);
  return {timed.seconds, timed.against_seconds * bytes / device_copy::bytes, bytes};
}

}  // namespace bench
