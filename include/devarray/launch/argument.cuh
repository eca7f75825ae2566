// Checks each argument against its parameter at compile time, and converts it at the launch.
#pragma once

#include <devarray/array/create.cuh>
#include <devarray/launch/callable.cuh>
#include <devarray/launch/parameter.cuh>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

template <host_range R, class Array>
struct round_trip {
  R& host;
  Array device;
};

template <class A>
inline constexpr bool inout_argument = false;
template <class R, class Array>
inline constexpr bool inout_argument<round_trip<R, Array>> = true;

/// Why an argument doesn't suit its parameter.
enum class mismatch : std::uint8_t {
  none,
  element_type,
  rank,
  constness,
  not_for_arrays,
  unevaluated,
  host_memory,
  floating,
  type
};

template <class Param, class Arg>
constexpr mismatch find_mismatch() {
  using bare = std::remove_cvref_t<Arg>;
  if constexpr (inout_argument<bare>) {
    return find_mismatch<Param, decltype(bare::device)&>();
  } else if constexpr (array<Arg> && takes_array<Param>) {
    using wanted = typename array_parameter<Param>::element_type;
    constexpr int rank = array_parameter<Param>::rank;
    if (!std::is_void_v<wanted> &&
        !std::same_as<std::remove_cv_t<wanted>, typename bare::value_type>) {
      return mismatch::element_type;
    }
    if (rank != any_rank && rank != bare::rank()) return mismatch::rank;
    return std::is_const_v<element_of<Arg>> && !std::is_const_v<wanted> ? mismatch::constness
                                                                        : mismatch::none;
  } else if constexpr (array<Arg>) {
    return mismatch::not_for_arrays;
  } else if constexpr (lazy<Arg>) {
    return mismatch::unevaluated;
  } else if constexpr (host_range<bare> && !span_like<bare> &&
                       !(std::derived_from<bare, Param> && std::is_trivially_copyable_v<bare>)) {
    return mismatch::host_memory;
  } else if constexpr (needs_astype<bare, Param>) {
    return mismatch::floating;
  } else {
    return std::convertible_to<Arg, Param> || (number<bare> && number<Param>) ? mismatch::none
                                                                              : mismatch::type;
  }
}

/// A failure names `Position`, `Param` and `Arg` in the compiler's note. Returning a value lets the
/// caller stop there, with no cascade of later errors.
template <std::size_t Position, class Param, class Arg>
constexpr bool suits() {
  constexpr mismatch why = find_mismatch<Param, Arg>();
  static_assert(why != mismatch::element_type,
                "the array's element type differs from the kernel parameter's");
  static_assert(why != mismatch::rank, "the array's rank differs from the kernel parameter's");
  static_assert(why != mismatch::constness,
                "the array is const, but the kernel's parameter is writable");
  static_assert(why != mismatch::not_for_arrays,
                "an array needs a view, strided_view, pointer, span or mdspan parameter");
  static_assert(why != mismatch::unevaluated,
                "a kernel can't take an expression: pass da::eval(e)");
  static_assert(why != mismatch::host_memory,
                "a kernel can't read a host container: pass da::to_device(v) or da::inout(v)");
  static_assert(why != mismatch::floating,
                "a floating value is passed for an integer parameter: cast it, if that is meant");
  static_assert(why != mismatch::type, "the argument doesn't convert to the kernel's parameter");
  return why == mismatch::none;
}

template <class... Params, class... Args>
constexpr bool all_suit(type_list<Params...> /*params*/, type_list<Args...> /*args*/) {
  static_assert(sizeof...(Params) == sizeof...(Args),
                "the number of arguments differs from the kernel's number of parameters");
  if constexpr (sizeof...(Params) == sizeof...(Args)) {
    return []<std::size_t... Is>(std::index_sequence<Is...>) {
      return (suits<Is + 1, Params, Args>() && ...);
    }(std::index_sequence_for<Args...>());
  } else {
    return false;
  }
}

/// `position` counts from 1, for messages.
template <class Param, class Arg>
Param to_parameter(operation& op, std::size_t position, Arg& argument) {
  using bare = std::remove_cv_t<Arg>;
  if constexpr (inout_argument<bare>) {
    return to_parameter<Param>(op, position, argument.device);
  } else if constexpr (array<Arg>) {
    using parameter = array_parameter<Param>;
    const auto& source = access::of(argument);
    if (parameter::contiguous && !source.layout.is_contiguous()) {
      throw launch_error(concat("argument ", position, " has shape ", source.layout.extents,
                                " and strides ", source.layout.strides,
                                ", but its parameter is contiguous: pass a copy(), or take a "
                                "strided_view"),
                         op.where());
    }
    constexpr bool reads = std::is_const_v<typename parameter::element_type>;
    if constexpr (!reads) require_distinct_elements(source.layout, op.where());
    return parameter::make(source.use(op, reads ? access_mode::read : access_mode::write),
                           source.layout, op.where());
  } else if constexpr (std::integral<bare> && std::integral<Param>) {
    using limits = std::numeric_limits<Param>;
    if (!fits<Param>(argument)) {
      throw launch_error(
          concat("argument ", position, " is ", argument, ", outside its parameter's range of ",
                 limits::min(), " to ", limits::max()),
          op.where());
    }
    return static_cast<Param>(argument);
  } else if constexpr (number<bare> && number<Param>) {
    return convert<Param>(argument);
  } else {
    return argument;
  }
}

template <class Arg>
void copy_back([[maybe_unused]] Arg& argument, [[maybe_unused]] const call_site& where) {
  if constexpr (inout_argument<std::remove_cv_t<Arg>>) {
    argument.device.copy_to_host(argument.host, where);
  }
}

}  // namespace detail

/// As a launch's argument: copies a host range to the device, and back after the kernel. Such a
/// launch waits.
template <detail::host_range R>
[[nodiscard]] auto inout(R&& range, const detail::call_site& where = detail::call_site::current()) {
  static_assert(
      requires(detail::range_value<R> value) { *std::ranges::begin(range) = value; },
      "inout needs a range that it can write to");
  return detail::round_trip<std::remove_reference_t<R>, decltype(to_device(range))>{
      range, to_device(range, where)};
}

}  // namespace devarray::inline DEVARRAY_ABI
