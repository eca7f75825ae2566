// Generalised ufuncs: a function of whole rows or matrices, which are the cores of its arguments.
// The axes in front of those are the outer ones.
#pragma once

#include <devarray/engine/overlap.cuh>
#include <devarray/expr/evaluate.cuh>
#include <devarray/expr/vectorize.cuh>
#include <devarray/launch/for_each.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

/// What a parameter is given of each core. One that is no view takes an element, and writes to it
/// if it is a reference that isn't const.
template <class Param>
struct core_of {
  using type = std::remove_cvref_t<Param>;
  using element = std::conditional_t<std::same_as<Param, type&>, type, const type>;
  using view = strided_view<element, 0>;
  static constexpr bool is_view = false;
  static constexpr bool contiguous = false;
};

template <class Param>
  requires takes_array<std::remove_cvref_t<Param>>
struct core_of<Param> {
  using type = std::remove_cvref_t<Param>;
  using element = typename array_parameter<type>::element_type;
  using view = strided_view<element, std::max(array_parameter<type>::rank, 0)>;
  static constexpr bool is_view = true;
  static constexpr bool contiguous = array_parameter<type>::contiguous;
  static_assert(std::convertible_to<view, type> ||
                    std::same_as<type, devarray::view<element, view::rank()>>,
                "a guvectorized function takes a view, a strided_view or an element");
};

template <class Param>
concept is_output = !std::is_const_v<typename core_of<Param>::element>;

/// An array as the kernel has it: its first core, and the step to the next along each outer axis.
template <class Param, int Outer>
struct cores {
  using core = core_of<Param>;

  __device__ decltype(auto) operator[](const indices<Outer>& position) const {
    auto* const data = first.data() + strided_offset(position, steps);
    if constexpr (!core::is_view) {
      return *data;
    } else if constexpr (core::contiguous) {
      return typename core::type(data, first.shape());
    } else {
      return typename core::type(data, first.shape(), first.strides());
    }
  }

  typename core::view first;
  indices<Outer> steps;
};

/// A host scalar, which every call is given.
template <element T>
struct same_everywhere {
  template <int Outer>
  __device__ const T& operator[](const indices<Outer>& /*position*/) const {
    return value;
  }

  T value;
};

template <int Outer, class F, class... Arguments>
__global__ void gufunc_kernel(shape<Outer> outer, F f, Arguments... arguments) {
  for (const indices<Outer> position : grid_stride(outer)) f(arguments[position]...);
}

/// An array as the host has it, with its axes in two groups.
template <class Param, int N>
class gufunc_array {
  using core = core_of<Param>;
  using T = std::remove_const_t<typename core::element>;
  static constexpr int core_rank = core::view::rank();
  static constexpr int outer_rank = N - core_rank;

 public:
  explicit gufunc_array(handle<T, N> whole) : whole_(std::move(whole)) {
    whole_.require_elements({});
  }

  [[nodiscard]] shape<outer_rank> outer_shape() const { return axes<outer_rank>(0).extents; }

  /// An input that this overlaps is to read a copy.
  template <class Other>
  void protect(Other& other) const {
    if constexpr (is_output<Param>) other.avoid(whole_.to_operand({}), whole_.layout.extents);
  }

  void avoid(const operand& written, const domain& over) {
    if constexpr (!is_output<Param>) {
      if (may_overlap(written, over, whole_.to_operand({}), whole_.layout.extents)) {
        whole_ = duplicate(whole_, {});
      }
    }
  }

  template <int Outer>
  cores<Param, Outer> for_kernel(operation& op, std::size_t position,
                                 const shape<Outer>& outer) const {
    const layout<core_rank> inner = axes<core_rank>(outer_rank);
    const layout<Outer> spread = broadcast(axes<outer_rank>(0), outer, {});
    if (core::contiguous && !inner.is_contiguous()) {
      throw launch_error(concat("each core of argument ", position, " has shape ", inner.extents,
                                " and strides ", inner.strides,
                                ", but its parameter is contiguous: take a strided_view"));
    }
    if constexpr (is_output<Param>) {
      require_distinct_elements(whole_.layout, {});
      if (outer_shape().size() != outer.size()) {
        throw shape_error(concat("argument ", position, " is an output of shape ",
                                 whole_.layout.extents, ", but the outer axes broadcast to ",
                                 outer));
      }
    }
    T* const data = whole_.use(op, is_output<Param> ? access_mode::write : access_mode::read);
    // An array with empty cores has no address to step from.
    return {{data, inner.extents, inner.strides},
            data != nullptr ? spread.strides : indices<Outer>()};
  }

 private:
  template <int Count>
  [[nodiscard]] layout<Count> axes(int first) const {
    layout<Count> part;
    for (int axis = 0; axis < Count; ++axis) {
      part.extents[axis] = whole_.layout.extents[first + axis];
      part.strides[axis] = whole_.layout.strides[first + axis];
    }
    return part;
  }

  handle<T, N> whole_;
};

template <element T>
struct gufunc_scalar {
  static shape<0> outer_shape() { return {}; }
  static void protect(const auto& /*other*/) {}
  static void avoid(const operand& /*written*/, const domain& /*over*/) {}

  template <int Outer>
  same_everywhere<T> for_kernel(operation& /*op*/, std::size_t /*position*/,
                                const shape<Outer>& /*outer*/) const {
    return {value};
  }

  T value;
};

/// An input's elements convert to its parameter's as for `vectorize`, and an expression runs first.
template <class Param, int CoreRank, class X>
auto gufunc_argument(X&& x) {
  using T = std::remove_const_t<typename core_of<Param>::element>;
  static_assert(core_of<Param>::view::rank() == CoreRank,
                "a core rank given to guvectorize differs from its parameter's rank");
  if constexpr (!on_device<X>) {
    static_assert(!core_of<Param>::is_view && !is_output<Param>,
                  "this parameter needs an array: pass da::to_device(v) for a host container");
    return gufunc_scalar<T>{as_argument_of<T>(x)};
  } else {
    static_assert(rank_of<X> >= CoreRank, "an argument has fewer axes than its core rank");
    if constexpr (is_output<Param>) {
      static_assert(
          requires(X& out) {
            { out.data() } -> std::same_as<T*>;
          }, "an output must be a writable array of its parameter's element type");
    }
    if constexpr (array<X> && std::same_as<value_t<X>, T>) {
      return gufunc_array<Param, rank_of<X>>(access::of(x));
    } else {
      return gufunc_array<Param, rank_of<X>>(
          evaluate_new<T>(as_argument_of<T>(std::forward<X>(x)), {}));
    }
  }
}

/// What a templated call operator is given.
template <class X, int CoreRank, bool IsOutput,
          class T = std::conditional_t<IsOutput, value_t<X>, const value_t<X>>>
using default_core = std::conditional_t<CoreRank == 0, T&, strided_view<T, CoreRank>>;

DEVARRAY_BEGIN_PER_LIBRARY

template <class F, class... Arguments>
void run_gufunc(const F& f, Arguments... arguments) {
  const auto outer = [&] {
    try {
      return common_shape_of({}, shape<1>(1), arguments.outer_shape()...);
    } catch (const shape_error& cause) {
      throw shape_error(concat("on the arguments' outer axes, ", cause.what()));
    }
  }();
  checked_bytes(outer, 1, {});
  const auto protect_all = [&](const auto& one) { (one.protect(arguments), ...); };
  (protect_all(arguments), ...);

  operation op(call_site{});
  [&]<std::size_t... Is>(std::index_sequence<Is...>, auto&... each) {
    const auto launch = [&]<class... Given>(const Given&... given) {
      const auto kernel = gufunc_kernel<outer.rank(), F, Given...>;
      // Each thread has a whole core, so there are few, and small blocks reach more
      // multiprocessors.
      const int block = std::min(kernel_info(kernel, {}).max_block_size, 128);
      if (outer.size() == 0) return;
      raw_launch(op, kernel, grid_stride_config(op.context(), outer.size(), block), outer, f,
                 given...);
    };
    launch(each.for_kernel(op, Is + 1, outer)...);
  }(std::index_sequence_for<Arguments...>(), arguments...);
}

DEVARRAY_END_PER_LIBRARY

}  // namespace detail

/// What `guvectorize` returns.
template <class F, int... CoreRanks>
class gufunc {
 public:
  explicit gufunc(const F& f) : f_(f) {}

  /// Calls the function once for each position of the outer axes, on a thread each. It doesn't
  /// wait.
  ///
  /// Throws `shape_error` if the outer axes don't broadcast, or an output lacks some of them, and
  /// `launch_error` for a strided core where a `view` is taken.
  template <class... Xs>
  void operator()(Xs&&... xs) const {
    static_assert(
        sizeof...(Xs) == sizeof...(CoreRanks),
        "the number of arguments, outputs included, differs from the number of core ranks");
    call(parameters<Xs...>(std::index_sequence_for<Xs...>()), std::forward<Xs>(xs)...);
  }

 private:
  template <class... Xs, std::size_t... Is>
  static auto parameters(std::index_sequence<Is...> /*each*/) {
    if constexpr (detail::has_signature<F>) {
      return decltype(detail::declared_parameters_of(&F::operator()))();
    } else {
      return detail::type_list<detail::default_core<Xs, CoreRanks, Is + 1 == sizeof...(Xs)>...>();
    }
  }

  template <class... Params, class... Xs>
  void call(detail::type_list<Params...> /*params*/, Xs&&... xs) const {
    static_assert(sizeof...(Params) == sizeof...(CoreRanks),
                  "the number of core ranks differs from the function's number of parameters");
    static_assert(
        (detail::is_output<Params> || ...),
        "the function has no output: its last parameter must be a writable view or a reference");
    detail::run_gufunc(f_, detail::gufunc_argument<Params, CoreRanks>(std::forward<Xs>(xs))...);
  }

  F f_;
};

/// Makes a generalised ufunc from a functor or a `DEVARRAY_LAMBDA`, which takes a core of each
/// argument, outputs last: a view of that rank, or for rank 0 an element.
template <int... CoreRanks, class F>
  requires(sizeof...(CoreRanks) > 0 && ((CoreRanks >= 0) && ...))
[[nodiscard]] gufunc<F, CoreRanks...> guvectorize(F f) {
  detail::require_device_callable<F>();
  return gufunc<F, CoreRanks...>(f);
}

}  // namespace devarray::inline DEVARRAY_ABI

#endif
