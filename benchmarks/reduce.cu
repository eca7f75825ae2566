#include "harness.cuh"

#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/transform_reduce.h>
#include <cub/device/device_reduce.cuh>

#include <numeric>

namespace bench {
namespace {

template <class Sum>
struct product_at {
  __device__ Sum operator()(int i) const { return Sum{x[i]} * y[i]; }
  const float* x;
  const float* y;
};

/// The three ways to take a dot product of floats. The first two leave it on the device.
class dot_product {
 public:
  explicit dot_product(int power)
      : x_(random_array<float>(1 << power, 1)), y_(random_array<float>(1 << power, 1)) {
    const auto x = x_.copy_to_host();
    const auto y = y_.copy_to_host();
    for (int i = 0; i < n_; ++i) expected_ += double{x[i]} * y[i];
    check(cublasSetPointerMode(cublas_.get(), CUBLAS_POINTER_MODE_DEVICE));
  }

  [[nodiscard]] double bytes() const { return 2.0 * static_cast<double>(x_.nbytes()); }

  template <class Sum>
  call ours() {
    require_near("devarray", da::dot<Sum>(x_, y_).item(), expected_);
    return [this] { static_cast<void>(da::dot<Sum>(x_, y_)); };
  }

  call cublas() {
    const auto run = [this, x = x_.data(), y = y_.data(), to = result_.data()] {
      check(cublasSdot(cublas_.get(), n_, x, 1, y, 1, to));
    };
    run();
    require_near("cuBLAS", result_.item(), expected_, 1e-4);
    return run;
  }

  template <class Sum>
  call thrust() {
    const auto run = [n = n_, product = product_at<Sum>{x_.data(), y_.data()}] {
      const thrust::counting_iterator<int> first(0);
      return thrust::transform_reduce(thrust::device, first, first + n, product, Sum{0},
                                      cuda::std::plus<Sum>());
    };
    require_near("Thrust", run(), expected_, 1e-4);
    return run;
  }

 private:
  da::device_array<const float> x_;
  da::device_array<const float> y_;
  int n_ = static_cast<int>(x_.size());
  double expected_ = 0;
  da::device_array<float> result_ = da::zeros<float>(1);
  cublas_handle cublas_ = make_cublas();
};

result dot_against_cublas(int power) {
  dot_product dot(power);
  return compare(dot.ours<float>(), dot.cublas());
}

result sum_against_cub() {
  const auto x = random_array<float>(large, 1);
  const auto host = x.copy_to_host();
  const double expected = std::accumulate(host.begin(), host.end(), 0.0);
  auto total = da::zeros<float>(1);
  const call theirs = cub_call([from = x.data(), to = total.data()](void* at, std::size_t& bytes) {
    return cub::DeviceReduce::Sum(at, bytes, from, to, int{large});
  });
  theirs();
  require_near("CUB", total.item(), expected, 1e-4);
  require_near("devarray", da::sum(x).item(), expected);
  return compare([&] { static_cast<void>(da::sum(x)); }, theirs).moving(x.nbytes());
}

result sum_along(const da::shape<2>& extents, int axis, int rounds) {
  const auto a = random_array<float>(extents.size(), 1).reshape(extents);
  const auto sums = da::sum(a, da::axis(axis));
  const da::index_t samples = std::clamp<da::index_t>((1 << 20) / extents[axis], 2, 16);
  for (da::index_t k = 0; k < samples; ++k) {
    const da::index_t i = (sums.size() - 1) * k / (samples - 1);
    const auto row = (axis == 1 ? a[i] : a.slice(da::range(), i)).copy_to_host();
    require_near("devarray", sums.at(i), std::accumulate(row.begin(), row.end(), 0.0));
  }
  return compare_with_copy([&] { static_cast<void>(da::sum(a, da::axis(axis))); },
                           static_cast<double>(a.nbytes() + sums.nbytes()), rounds);
}

result slowest_axis_sum() {
  std::vector<result> all;
  for (const da::shape<2> s : {da::shape(16384, 16384), {1 << 24, 16}, {16, 1 << 24}}) {
    for (const int axis : {0, 1}) all.push_back(sum_along(s, axis, usual_rounds));
  }
  return slowest(all);
}

}  // namespace

std::vector<row> reduce_rows() {
  std::vector<row> rows;
  for (const int power : {15, 20, 26}) {
    rows.push_back({"dot/f32/2^" + std::to_string(power), "cublasSdot",
                    [=] { return dot_against_cublas(power); }});
  }
  rows.push_back({"sum/f32/2^28", "cub::DeviceReduce", sum_against_cub});
  rows.push_back({"sum-axis/f32/worst", copy_bandwidth, slowest_axis_sum});
  for (const int axis : {0, 1}) {
    add_sweep(rows, "sum-axis-" + std::to_string(axis),
              [=](const da::shape<2>& s) { return sum_along(s, axis, sweep_rounds); });
  }
  return rows;
}

void print_dot_table() {
  std::printf("%-7s %10s %10s %7s %10s %7s %10s %7s\n", "type", "size, MiB", "ours, ms", "GB/s",
              "cuBLAS, ms", "GB/s", "Thrust, ms", "GB/s");
  const auto print_rows = [&]<class Sum>(const char* type, Sum) {
    for (int power = 15; power <= 26; ++power) {
      dot_product dot(power);
      const auto print = [&](double seconds) {
        std::printf(" %10.4f %7.0f", seconds * 1e3, dot.bytes() / seconds / 1e9);
      };
      const result beside_thrust = compare(dot.ours<Sum>(), dot.thrust<Sum>(), sweep_rounds);
      std::printf("%-7s %10.2f", type, dot.bytes() / 0x1p20);
      print(beside_thrust.seconds);
      if (std::same_as<Sum, float>) {
        print(compare(dot.ours<Sum>(), dot.cublas(), sweep_rounds).against_seconds);
      } else {
        std::printf(" %10s %7s", "-", "-");  // cuBLAS has no dot of floats into a double.
      }
      print(beside_thrust.against_seconds);
      std::printf("\n");
    }
  };
  print_rows("float", float());
  print_rows("double", double());
}

}  // namespace bench
