// Checks each argument against its parameter, at compile time.
#pragma once

#include <devarray/launch/members.cuh>
#include <devarray/launch/parameter.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

template <host_range R, class Array>
struct round_trip {
  R& host;
  Array device;
};

template <class A>
inline constexpr bool inout_argument = false;
template <class R, class Array>
inline constexpr bool inout_argument<round_trip<R, Array>> = true;

template <class Param, class Arg>
constexpr bool has_array_member();

/// A struct or a tuple with an array in it, for a parameter that has a view in that place.
template <class Arg, class Param>
concept converts_by_members = !std::convertible_to<Arg&, Param> && has_members<Param> &&
                              has_members<Arg> && has_array_member<Param, Arg>();

template <class Param, class Arg>
constexpr bool has_array_member() {
  return []<class... Ps, class... As>(type_list<Ps...>, type_list<As...>) {
    if constexpr (sizeof...(Ps) == sizeof...(As)) {
      return ((on_device<As> || inout_argument<std::remove_cv_t<As>> ||
               converts_by_members<As, std::remove_cv_t<Ps>>) ||
              ...);
    } else {
      return (on_device<As> || ...);
    }
  }(member_types<Param>(), member_types<Arg>());
}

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
  member_count,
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
  } else if constexpr (converts_by_members<std::remove_reference_t<Arg>, Param>) {
    return []<class... Ps, class... As>(type_list<Ps...>, type_list<As...>) {
      if constexpr (sizeof...(Ps) == sizeof...(As)) {
        mismatch first = mismatch::none;
        ((first = first != mismatch::none ? first : find_mismatch<std::remove_cv_t<Ps>, As&>()),
         ...);
        return first;
      } else {
        return mismatch::member_count;
      }
    }(member_types<Param>(), member_types<std::remove_reference_t<Arg>>());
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
  static_assert(why != mismatch::member_count,
                "the struct's number of members differs from the kernel parameter's");
  static_assert(why != mismatch::type, "the argument doesn't convert to the kernel's parameter");
  return why == mismatch::none;
}

template <class... Params, class... Args>
constexpr bool all_suit(type_list<Params...> /*params*/, type_list<Args...> /*args*/) {
  static_assert(sizeof...(Params) == sizeof...(Args),
                "the number of arguments differs from the kernel's number of parameters");
  if constexpr (sizeof...(Params) == sizeof...(Args)) {
    return []<std::size_t... Is, class... Ps, class... As>(std::index_sequence<Is...>,
                                                           type_list<Ps...>, type_list<As...>) {
      return (suits<Is + 1, Ps, As>() && ...);
    }(std::index_sequence_for<Args...>(), type_list<Params...>(), type_list<Args...>());
  } else {
    return false;
  }
}

}  // namespace devarray::inline DEVARRAY_ABI::detail
