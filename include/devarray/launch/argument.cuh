// Converts each argument to its parameter, at the launch.
#pragma once

#include <devarray/array/create.cuh>
#include <devarray/launch/callable.cuh>
#include <devarray/launch/suits.cuh>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

/// For messages. Both count from 1, and `member` is 0 for a whole argument.
struct argument_place {
  std::size_t position;
  std::size_t member = 0;

  friend std::string to_text(const argument_place& place) {
    return (place.member > 0 ? concat("member ", place.member, " of ") : "") +
           concat("argument ", place.position);
  }
};

template <class Param>
concept writes_through =
    takes_array<Param> && !std::is_const_v<typename array_parameter<Param>::element_type>;

/// Calls `use(the types of Param's members, the argument's members...)`.
template <class Param, converts_by_members<Param> Arg, class Use>
auto with_paired_members(Arg& argument, const Use& use) {
  return with_members(argument,
                      [&](auto&... members) { return use(member_types<Param>(), members...); });
}

struct for_launch;

/// A `Param` of `convert(type, place, part)` for each array or value in the argument.
template <class Param, class Arg, class Convert>
Param convert_parts(argument_place place, Arg& argument, const Convert& convert) {
  if constexpr (inout_argument<std::remove_cv_t<Arg>>) {
    if constexpr (std::same_as<Convert, for_launch>)
      convert.op.refuse_capture("a blocking transfer");
    return convert_parts<Param>(place, argument.device, convert);
  } else if constexpr (converts_by_members<Arg, Param>) {
    return with_paired_members<Param>(
        argument, [&]<class... Ps>(type_list<Ps...>, auto&... members) {
          std::size_t count = 0;
          const auto next = [&] {
            return place.member > 0 ? place : argument_place{place.position, ++count};
          };
          return Param{convert_parts<std::remove_cv_t<Ps>>(next(), members, convert)...};
        });
  } else {
    return convert(std::type_identity<Param>(), place, argument);
  }
}

/// Marks an argument of the library's own that reads arrays, and has a `declare_to(operation)`.
struct declares_reads {};

template <class Param, class Part>
Param part_to_parameter(operation& op, [[maybe_unused]] argument_place place, Part& part) {
  using bare = std::remove_cv_t<Part>;
  if constexpr (array<Part>) {
    using parameter = array_parameter<Param>;
    const auto& source = access::of(part);
    if (parameter::contiguous && !source.layout.is_contiguous()) {
      throw launch_error(concat(place, " has shape ", source.layout.extents, " and strides ",
                                source.layout.strides,
                                ", but its parameter is contiguous: pass a copy(), or take a "
                                "strided_view"),
                         op.where());
    }
    if constexpr (writes_through<Param>) require_distinct_elements(source.layout, op.where());
    return parameter::make(
        source.use(op, writes_through<Param> ? access_mode::write : access_mode::read),
        source.layout, op.where());
  } else if constexpr (std::derived_from<bare, declares_reads>) {
    part.declare_to(op);
    return part;
  } else if constexpr (std::integral<bare> && std::integral<Param>) {
    using limits = std::numeric_limits<Param>;
    if (!fits<Param>(part)) {
      throw launch_error(concat(place, " is ", part, ", outside its parameter's range of ",
                                limits::min(), " to ", limits::max()),
                         op.where());
    }
    return static_cast<Param>(part);
  } else if constexpr (number<bare> && number<Param>) {
    return convert<Param>(part);
  } else {
    return part;
  }
}

/// Declares each array to `op`.
struct for_launch {
  template <class Param, class Part>
  Param operator()(std::type_identity<Param> /*type*/, argument_place place, Part& part) const {
    return part_to_parameter<Param>(op, place, part);
  }

  operation& op;
};

template <class Param, class Arg>
void copy_back([[maybe_unused]] Arg& argument, [[maybe_unused]] const call_site& where) {
  if constexpr (inout_argument<std::remove_cv_t<Arg>>) {
    argument.device.copy_to_host(argument.host, where);
  } else if constexpr (converts_by_members<Arg, Param>) {
    with_paired_members<Param>(argument, [&]<class... Ps>(type_list<Ps...>, auto&... members) {
      (copy_back<std::remove_cv_t<Ps>>(members, where), ...);
    });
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
