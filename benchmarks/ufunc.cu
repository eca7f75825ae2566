#include "harness.cuh"
#include "sqrt_ufunc/ufuncs.cuh"

#include <thrust/execution_policy.h>
#include <thrust/transform.h>
#include <cub/device/device_transform.cuh>

namespace bench {
namespace {

template <class T>
struct arrays {
  explicit arrays(da::index_t size)
      : x(random_array<T>(size, 1e6)), y(random_array<T>(size, 1e6)), out(size) {}

  da::device_array<T> x;
  da::device_array<T> y;
  da::device_array<T> out;
  // For the peers, so that they pay for nothing of ours.
  const T* raw_x = x.data();
  const T* raw_y = y.data();
  T* raw_out = out.data();
  int n = static_cast<int>(x.size());
};

/// Both sides must give exactly `expected(x[i], y[i])`. `rotate` keeps the data out of the cache.
template <class T, class Ours, class Theirs, class Expected>
result elementwise(da::index_t n, int arrays_touched, bool rotate, Ours ours, Theirs theirs,
                   Expected expected) {
  const double bytes = static_cast<double>(n) * sizeof(T) * arrays_touched;
  std::vector<arrays<T>> sets;
  while (sets.size() < (rotate ? sets_for(bytes) : 1)) sets.emplace_back(n);

  const auto x = sets[0].x.copy_to_host();
  const auto y = sets[0].y.copy_to_host();
  const auto verify = [&](const char* side, const auto& run) {
    sets[0].out.assign(-1);
    run(sets[0]);
    const auto out = sets[0].out.copy_to_host();
    examples::verify(side, n, [&](da::index_t i) { return out[i] == expected(x[i], y[i]); });
  };
  verify("devarray", ours);
  verify("the peer", theirs);

  std::size_t turn = 0;
  result timed = compare([&] { ours(sets[turn++ % sets.size()]); },
                         [&] { theirs(sets[turn++ % sets.size()]); });
  timed.bytes = rotate ? bytes : 0;
  return timed;
}

template <class T>
void add(arrays<T>& a) {
  a.out.assign(a.x + a.y);
}

result add_against_thrust(da::index_t n) {
  const auto theirs = [](arrays<float>& a) {
    thrust::transform(thrust::cuda::par_nosync, a.raw_x, a.raw_x + a.n, a.raw_y, a.raw_out,
                      cuda::std::plus<float>());
  };
  return elementwise<float>(n, 3, false, add<float>, theirs, std::plus<float>());
}

template <class T>
result add_against_cub(da::index_t n) {
  const auto theirs = [](arrays<T>& a) {
    check(cub::DeviceTransform::Transform(cuda::std::tuple(a.raw_x, a.raw_y), a.raw_out, a.n,
                                          cuda::std::plus<T>()));
  };
  return elementwise<T>(n, 3, true, add<T>, theirs, std::plus<T>());
}

result sqrt_against_cub(da::index_t n) {
  using root = examples::square_root<float>;
  const auto ours = [](arrays<float>& a) { a.out.assign(da::vectorize(root())(a.x)); };
  const auto theirs = [](arrays<float>& a) {
    check(cub::DeviceTransform::Transform(a.raw_x, a.raw_out, a.n, root()));
  };
  return elementwise<float>(n, 2, true, ours, theirs, [](float x, float) { return std::sqrt(x); });
}

result pulses() {
  const float period = static_cast<float>(large) / 23;
  const auto t = da::arange<float>(large);
  const auto noise = random_array<float>(large, 3);
  auto out = da::full(large, -1.0F);
  const auto ours = [&] { out.assign(examples::pulses(t, period, noise)); };

  ours();
  const auto host_noise = noise.copy_to_host();
  const auto samples = out.copy_to_host();
  constexpr da::index_t every = 17;
  examples::verify("pulses", large / every, [&](da::index_t sample) {
    const da::index_t i = sample * every;
    const double pulse = std::max(std::sin(static_cast<double>(i) / period) - 0.3, 0.0);
    return examples::is_close(samples[i], pulse * 100 + host_noise[i], 1e-3);
  });
  return compare_with_copy(ours, 3.0 * static_cast<double>(t.nbytes()));
}

}  // namespace

std::vector<row> ufunc_rows() {
  const std::string cub = "cub::DeviceTransform";
  return {
      {"add/f32/100000", "thrust::transform, par_nosync",
       [] { return add_against_thrust(100'000); }},
      {"add/i32/20000000", cub, [] { return add_against_cub<int>(20'000'000); }},
      {"add/f32/2^28", cub, [] { return add_against_cub<float>(large); }},
      {"sqrt/f32/10000000", cub, [] { return sqrt_against_cub(10'000'000); }},
      {"sqrt/f32/2^28", cub, [] { return sqrt_against_cub(large); }},
      {"pulses/f32/2^28", copy_bandwidth, pulses},
  };
}

}  // namespace bench
