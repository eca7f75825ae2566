#pragma once

#include <devarray/devarray.cuh>

namespace examples {

namespace da = devarray;

/// For `da::vectorize`. It is correctly rounded for every real type.
template <class T>
struct square_root {
  __host__ __device__ T operator()(T x) const { return da::sqrt(x); }
};

inline constexpr float pulse_amplitude = 100;
inline constexpr float pulse_threshold = 0.3F;

/// The waveform, as an expression: evaluating it is one kernel.
inline auto pulses(const da::device_array<float>& t, float period,
                   const da::device_array<float>& noise) {
  return da::maximum(da::sin(t / period) - pulse_threshold, 0) * pulse_amplitude + noise;
}

}  // namespace examples
