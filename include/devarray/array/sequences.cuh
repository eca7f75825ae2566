// Evenly spaced values.
#pragma once

#include <devarray/array/device_array.cuh>
#include <devarray/core/promotion.cuh>
#include <devarray/kernel/thread.cuh>

#include <cmath>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI {

/// Whether `linspace` ends on `stop`, or a step before it.
enum class endpoint : std::uint8_t { included, excluded };

namespace detail {

/// `start + i * step`, ending exactly on `last`. Integers step in unsigned arithmetic, which wraps.
template <class T, class Step>
struct progression {
  Step start;
  Step step;
  index_t last_index;
  Step last;

  __device__ T operator()(index_t i) const {
    if constexpr (std::integral<Step>) {
      return convert<T>(start + static_cast<Step>(i) * step);
    } else {
      // Rounded twice, as NumPy does, so that the values are the same to the bit.
      const double value = i == last_index ? last : start + __dmul_rn(static_cast<double>(i), step);
      return convert<T>(std::integral<T> ? std::floor(value) : value);
    }
  }
};

template <class T, class Step>
__global__ void progression_kernel(view<T> out, progression<T, Step> values) {
  for (const index_t i : grid_stride(out.size())) out[i] = values(i);
}

template <class T, class Step>
device_array<T> make_progression(index_t count, const progression<T, Step>& values,
                                 const call_site& where) {
  device_array<T> out(count, where);
  if (count == 0) return out;
  operation op(where);
  raw_launch(op, progression_kernel<T, Step>, grid_stride_config(op.context(), count),
             {access::of(out).use(op, access_mode::write), count}, values);
  return out;
}

/// The length of `arange`, which NumPy works out in the type of the arguments. NaN if it has none.
template <real_number Start, real_number Stop, real_number Step>
double steps_between(Start start, Stop stop, Step step) {
  using given = compute_t<common_t<Start, Stop, Step>>;
  using real = std::conditional_t<std::integral<given>, double, given>;
  const real distance = convert<real>(stop) - convert<real>(start);
  const real steps = distance / convert<real>(step);
  // A step so long that the quotient vanishes still leaves room for `start`.
  if (steps == 0 && distance != 0) return std::signbit(steps) ? 0 : 1;
  return std::ceil(static_cast<double>(steps));
}

}  // namespace detail

/// From `start` up to, but not including, `stop`. Throws `shape_error` for a step of 0 or a NaN,
/// and `error` for an integer that doesn't fit `T`.
template <detail::real_number T, detail::real_number Start, detail::real_number Stop,
          detail::real_number Step = int>
[[nodiscard]] device_array<T> arange(
    Start start, Stop stop, Step step = 1,
    const detail::call_site& where = detail::call_site::current()) {
  const auto real = [](auto value) { return detail::convert<double>(value); };
  const double steps = detail::steps_between(start, stop, step);
  if (!std::isfinite(steps) || steps > 0x1p62) {
    throw shape_error(detail::concat("arange can't count from ", real(start), " to ", real(stop),
                                     " in steps of ", real(step)),
                      where);
  }
  if constexpr (std::integral<T>) {
    static_assert(std::integral<Start> && std::integral<Stop> && std::integral<Step>,
                  "an integer arange takes integer arguments");
    // Exact even past 2^53, where `steps` isn't.
    using word = std::uint64_t;
    const bool up = step > 0;
    const bool any = up ? std::cmp_less(+start, +stop) : std::cmp_less(+stop, +start);
    const word distance = up ? word(stop) - word(start) : word(start) - word(stop);
    const word count = any ? detail::ceil_div(distance, up ? word(step) : -word(step)) : 0;
    if (count > 0) {
      const word last = word(start) + (count - 1) * word(step);
      detail::checked_scalar<T>(start, where);
      // The last value lies between the ends, so its sign is that of one of them.
      if (detail::is_negative(stop) ||
          (detail::is_negative(start) && static_cast<index_t>(last) < 0)) {
        detail::checked_scalar<T>(static_cast<index_t>(last), where);
      } else {
        detail::checked_scalar<T>(last, where);
      }
    }
    return detail::make_progression<T, word>(index_t(count), {word(start), word(step), -1, 0},
                                             where);
  } else {
    const double spacing = (real(start) + real(step)) - real(start);  // NumPy's rounding.
    return detail::make_progression<T, double>(static_cast<index_t>(std::max(steps, 0.0)),
                                               {real(start), spacing, 0, real(start)}, where);
  }
}

template <detail::real_number T, detail::real_number Stop>
[[nodiscard]] device_array<T> arange(
    Stop stop, const detail::call_site& where = detail::call_site::current()) {
  return arange<T>(0, stop, 1, where);
}

/// `count` evenly spaced values from `start` to `stop`.
template <detail::real_number T>
[[nodiscard]] device_array<T> linspace(
    double start, double stop, detail::any_index count, endpoint last_one,
    const detail::call_site& where = detail::call_site::current()) {
  const bool ends_on_stop = last_one == endpoint::included;
  const index_t steps = count.value - (ends_on_stop ? 1 : 0);
  const double step = steps > 0 ? (stop - start) / static_cast<double>(steps) : 0;
  if constexpr (detail::integer<T>) {
    for (const double end : {start, count.value > 1 ? stop - (ends_on_stop ? 0 : step) : start}) {
      const bool fits =
          end >= double(detail::lowest<T>) && std::floor(end) < double(detail::highest<T>) + 1;
      if (!fits && count.value > 0) detail::throw_outside_range<T>(end, where);
    }
  }
  const index_t last = ends_on_stop && steps > 0 ? steps : -1;
  return detail::make_progression<T, double>(count.value, {start, step, last, stop}, where);
}

template <detail::real_number T>
[[nodiscard]] device_array<T> linspace(
    double start, double stop, detail::any_index count = 50,
    const detail::call_site& where = detail::call_site::current()) {
  return linspace<T>(start, stop, count, endpoint::included, where);
}

template <detail::complex_number T>
[[nodiscard]] device_array<T> linspace(
    const std::type_identity_t<T>& start, const std::type_identity_t<T>& stop,
    detail::any_index count = 50, endpoint last_one = endpoint::included,
    const detail::call_site& where = detail::call_site::current()) {
  using part = detail::real_t<T>;
  device_array<T> values(count.value, where);
  auto parts = detail::access::make<part, 2>(
      {detail::access::of(values).owner, detail::layout<2>::contiguous({count.value, 2})});
  parts(_, 0).assign(linspace<part>(start.real(), stop.real(), count, last_one, where), where);
  parts(_, 1).assign(linspace<part>(start.imag(), stop.imag(), count, last_one, where), where);
  return values;
}

}  // namespace devarray::inline DEVARRAY_ABI

#endif
