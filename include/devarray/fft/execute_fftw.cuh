// The simulator's stand-in for execute_cufft.cuh. It works in double.
#pragma once

#include <devarray/fft/problem.cuh>

#include <fftw3.h>

namespace devarray::inline DEVARRAY_ABI::detail::fourier {

template <class In, class Out>
void transform_on_host(const problem& sizes, std::span<const In> in, std::span<Out> out,
                       bool inverse) {
  std::vector<precise_t<In>> from(in.size());
  std::vector<precise_t<Out>> to(out.size());
  std::ranges::transform(in, from.begin(), convert_fn<precise_t<In>>());

  std::array<fftw_iodim64, most_axes> each{};
  fftw_iodim64 batch{sizes.batch, 1, 1};
  for (int k = sizes.rank - 1; k >= 0; --k) {
    const index_t points = sizes.points[k];
    const index_t halved = k == sizes.rank - 1 ? points / 2 + 1 : points;
    each[k] = {points, batch.is, batch.os};
    batch.is *= complex_number<Out> ? points : halved;
    batch.os *= complex_number<In> ? points : halved;
  }

  auto* const from_pairs = reinterpret_cast<fftw_complex*>(from.data());
  auto* const to_pairs = reinterpret_cast<fftw_complex*>(to.data());
  fftw_plan plan = nullptr;
  if constexpr (!complex_number<In>) {
    plan = fftw_plan_guru64_dft_r2c(sizes.rank, each.data(), 1, &batch, from.data(), to_pairs,
                                    FFTW_ESTIMATE);
  } else if constexpr (!complex_number<Out>) {
    plan = fftw_plan_guru64_dft_c2r(sizes.rank, each.data(), 1, &batch, from_pairs, to.data(),
                                    FFTW_ESTIMATE);
  } else {
    plan = fftw_plan_guru64_dft(sizes.rank, each.data(), 1, &batch, from_pairs, to_pairs,
                                inverse ? FFTW_BACKWARD : FFTW_FORWARD, FFTW_ESTIMATE);
  }
  fftw_execute(plan);
  fftw_destroy_plan(plan);
  std::ranges::transform(to, out.begin(), convert_fn<Out>());
}

/// Like cuFFT, it destroys the input of a transform to real numbers.
template <class In, class Out>
void execute(const problem& sizes, const handle<In, 1>& in, const handle<Out, 1>& out, bool inverse,
             const call_site& where) {
  operation op(where);
  const std::span from(in.use(op, complex_number<Out> ? access_mode::read : access_mode::write),
                       std::size_t(in.size()));
  const std::span to(out.use(op, access_mode::write), std::size_t(out.size()));
  check(simulator::enqueue(op.stream(),
                           [=] {
                             transform_on_host<In, Out>(sizes, from, to, inverse);
                             if (!complex_number<Out>) std::ranges::fill(from, convert<In>(NAN));
                           }),
        "a transform", where);
}

}  // namespace devarray::inline DEVARRAY_ABI::detail::fourier
