// Turns any axes, lengths and strides into the contiguous batches that a back end takes.
#pragma once

#include <devarray/fft/options.cuh>

#if defined(DEVARRAY_SIMULATOR)
#  include <devarray/fft/execute_fftw.cuh>
#else
#  include <devarray/fft/execute_cufft.cuh>
#endif

namespace devarray::inline DEVARRAY_ABI::detail::fourier {

template <number T>
using part_t = compute_t<real_t<maths_t<T>>>;

template <number T>
using spectrum_t = cuda::std::complex<part_t<T>>;

/// One call's axes, which are moved last for the transform, and back after it.
template <int N, int Count>
class arrangement {
  static_assert(Count > 0 && Count <= N, "the array has fewer axes than the transform takes");

 public:
  /// With `is_half`, the last of the axes holds half of a spectrum.
  arrangement(const shape<N>& extents, const indices<Count>& along, const fft::options& how,
              bool is_half, bool inverse, const call_site& where)
      : along_(axes_of(along)), where_(where) {
    const std::vector<index_t>& given = how.n.values;
    if (!given.empty() && given.size() != Count) {
      throw shape_error(concat("there are ", given.size(), " lengths for ", Count, " axes"), where);
    }
    const auto chosen = axis_set<N, Count>::of(along, where);
    shape<Count> lengths;
    for (int k = 0; k < Count; ++k) {
      const index_t extent = extents[int(along[k])];
      lengths[k] = !given.empty()              ? given[k]
                   : is_half && k == Count - 1 ? 2 * (extent - 1)
                                               : extent;
      if (lengths[k] >= 1) continue;
      throw shape_error(concat("can't transform ", lengths[k], " points along axis ", along[k],
                               " of shape ", extents),
                        where);
    }
    points = joined_shape(chosen.result_shape(extents), lengths);
    checked_bytes(points, 1, where);
    halved = points;
    halved[-1] = points[-1] / 2 + 1;

    const auto count = static_cast<double>(lengths.size());
    scale_ = how.norm == fft::norm::ortho                   ? 1 / std::sqrt(count)
             : (how.norm == fft::norm::backward) == inverse ? 1 / count
                                                            : 1;
  }

  /// `x` with the axes last, cut or padded to `extents`, in memory that is its own if it can be,
  /// but for `is_destroyed`.
  template <class T, on_device X>
  device_array<T, N> dense(X&& x, const shape<N>& extents, bool is_destroyed) const {
    auto moved = devarray::moveaxis(std::forward<X>(x), along_, axes_from<Count>(-Count), where_);
    if constexpr (array<X> && std::same_as<value_t<X>, T>) {
      const auto& whole = access::of(moved);
      const bool is_aligned =
          reinterpret_cast<std::uintptr_t>(whole.data()) % sizeof(spectrum_t<T>) == 0;
      if (!is_destroyed && is_aligned && moved.shape() == extents && moved.is_contiguous())
        return access::make<T>(whole);
    }
    shape<N> common;
    for (int axis = 0; axis < N; ++axis)
      common[axis] = std::min(extents[axis], moved.shape()[axis]);
    const auto cut = [&](layout<N> elements) { return elements.extents = common, elements; };
    device_array<T, N> result(extents, where_);
    if (common != extents) result.assign(0, where_);
    seen_through<shifting_view>(result, where_, cut)
        .assign(seen_through<shifting_view>(std::move(moved), where_, cut), where_);
    return result;
  }

  /// Scales it, and puts the axes back.
  template <class T>
  device_array<T, N> finished(device_array<T, N> result) const {
    auto moved = devarray::moveaxis(result, axes_from<Count>(-Count), along_, where_);
    if (moved.is_contiguous() && scale_ == 1) return moved;
    auto out = moved.is_contiguous() ? moved.share() : empty_like(moved, where_);
    out.assign(moved * static_cast<real_t<T>>(scale_), where_);
    return out;
  }

  shape<N> points;
  shape<N> halved;

 private:
  axes<Count> along_;
  double scale_;
  call_site where_;
};

/// Along the last `Count` axes of contiguous arrays. A real side has the shape `points`.
template <int Count, class In, class Out, int N>
void transform_last(const shape<N>& points, const device_array<In, N>& in,
                    const device_array<Out, N>& out, bool inverse, const call_site& where) {
  if (out.empty()) return;
  problem sizes{part_of<N - Count>(points).size(), Count, {}};
  for (int k = 0; k < Count; ++k) sizes.points[k] = points[k - Count];
  execute(sizes, access::of(in.ravel(where)), access::of(out.ravel(where)), inverse, where);
}

/// In place, along those of the last `Count` axes that come before the back end's few.
template <int Count, class T, int N>
void transform_rest(device_array<T, N>& x, bool inverse, const call_site& where) {
  for (int k = -Count; k < -most_axes; ++k) {
    auto along = devarray::moveaxis(x, axis(k), axis(-1), where);
    const auto copy = along.copy(where);
    transform_last<1>(copy.shape(), copy, copy, inverse, where);
    along.assign(copy, where);
  }
}

/// A real signal's spectrum is its own mirror image, conjugated, in the planes of frequency 0 and
/// n / 2. NumPy ignores what isn't so, and cuFFT gives anything, so this takes it out.
template <class T>
__global__ void symmetrise_kernel(view<T, 4> spectra, index_t planes) {
  const index_t rows = spectra.shape(1);
  const index_t columns = spectra.shape(2);
  for (const auto [batch, i, j, plane] :
       grid_stride(shape<4>(spectra.shape(0), rows, columns, planes))) {
    T& own = spectra(batch, i, j, plane * (spectra.shape(3) - 1));
    T& image =
        spectra(batch, (rows - i) % rows, (columns - j) % columns, plane * (spectra.shape(3) - 1));
    if (&own == &image) own.imag(0);
    if (&own >= &image) continue;
    own = (own + conj_fn()(image)) / real_t<T>(2);
    image = conj_fn()(own);
  }
}

template <numbers X, int Count>
auto complex_to_complex(X&& x, const indices<Count>& along, const fft::options& how, bool inverse,
                        const call_site& where) {
  using T = spectrum_t<value_t<X>>;
  const arrangement<rank_of<X>, Count> order(x.shape(), along, how, false, inverse, where);
  const auto in = order.template dense<T>(std::forward<X>(x), order.points, false);
  auto out = empty_like(in, where);
  transform_last<std::min(Count, most_axes)>(order.points, in, out, inverse, where);
  transform_rest<Count>(out, inverse, where);
  return order.finished(std::move(out));
}

// A back end goes forwards from real numbers, and backwards to them. The other way is the
// conjugate.

template <numbers X, int Count>
auto real_to_half(X&& x, const indices<Count>& along, const fft::options& how, bool inverse,
                  const call_site& where) {
  static_assert(real_number<value_t<X>>,
                "this transform takes real numbers: for complex ones use fft");
  const arrangement<rank_of<X>, Count> order(x.shape(), along, how, false, inverse, where);
  const auto in = order.template dense<part_t<value_t<X>>>(std::forward<X>(x), order.points, false);
  auto out = empty<spectrum_t<value_t<X>>>(order.halved, where);
  transform_last<std::min(Count, most_axes)>(order.points, in, out, false, where);
  transform_rest<Count>(out, false, where);
  if (inverse) out.assign(devarray::conj(out), where);
  return order.finished(std::move(out));
}

template <numbers X, int Count>
auto half_to_real(X&& x, const indices<Count>& along, const fft::options& how, bool inverse,
                  const call_site& where) {
  using T = spectrum_t<value_t<X>>;
  const arrangement<rank_of<X>, Count> order(x.shape(), along, how, true, inverse, where);
  auto in = order.template dense<T>(std::forward<X>(x), order.halved, true);
  if (!inverse) in.assign(devarray::conj(in), where);
  transform_rest<Count>(in, true, where);

  const auto extent = [&](int back) { return back <= Count ? order.halved[-back] : 1; };
  if (!in.empty()) {
    launch(symmetrise_kernel<T>, saturate(where),
           in.reshape({-1, extent(3), extent(2), extent(1)}, where),
           order.points[-1] % 2 == 0 ? 2 : 1);
  }
  auto out = empty<real_t<T>>(order.points, where);
  transform_last<std::min(Count, most_axes)>(order.points, in, out, true, where);
  return order.finished(std::move(out));
}

template <std::floating_point T>
struct frequency_fn {
  DEVARRAY_HOST_DEVICE T operator()(index_t i) const {
    return static_cast<T>(static_cast<double>(i <= highest ? i : i - points) * step);
  }

  index_t points;
  index_t highest;  ///< Those after it are negative.
  double step;
};

template <std::floating_point T>
device_array<T> frequencies(index_t points, index_t count, index_t highest, double spacing,
                            const call_site& where) {
  if (points < 1)
    throw shape_error(concat("there are no frequencies for ", points, " points"), where);
  if (spacing == 0) throw error("the samples' spacing is 0", where);
  const frequency_fn<T> each{points, highest, 1 / (static_cast<double>(points) * spacing)};
  return eval(to_expression(combine(where, each, index_term(shape<1>(count), 0))), where);
}

template <on_device X, axis_choice Along>
auto shifted(X&& x, const Along& along, int direction, const call_site& where) {
  constexpr int rank = rank_of<X>;
  const auto chosen = chosen_axes<rank>(along, where);
  indices<rank> shifts;
  for (int k = 0; k < rank; ++k) shifts[k] = chosen.has(k) ? direction * (x.shape()[k] / 2) : 0;
  return devarray::roll(std::forward<X>(x), shifts, axes_from<rank>(0), where);
}

}  // namespace devarray::inline DEVARRAY_ABI::detail::fourier
