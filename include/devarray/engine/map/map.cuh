// Elementwise operations on arrays of any strides: `map`, and the copy and fill built on it.
#pragma once

#include <devarray/array/handle.cuh>
#include <devarray/engine/map/tiles.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

template <class T, int M, int N>
map_operand to_map_operand(operation& op, const handle<T, M>& array, const shape<N>& extents,
                           access_mode mode) {
  const indices<N> strides = broadcast(array.layout, extents, op.where()).strides;
  map_operand operand{reinterpret_cast<std::uintptr_t>(array.use(op, mode)), sizeof(T), {}};
  std::reverse_copy(strides.begin(), strides.end(), operand.strides.begin());
  return operand;
}

#if defined(DEVARRAY_HAS_KERNELS)

/// Picks the kernel that suits how the operands lie in memory.
template <int N, class Out, class... Inputs, class F>
void launch_piece(const operation& op, map_plan<sizeof...(Inputs) + 1> plan, const F& f) {
  constexpr int rank = std::max(N, 1);
  constexpr int width = N == 0 ? 1 : pack_width<Out, Inputs...>;
  constexpr auto each = std::index_sequence_for<Inputs...>();
  if (plan.allows_packs(width)) return launch_map<width, rank, Out, Inputs...>(op, plan, f, each);

  if constexpr (N > 1 && tileable<Inputs...>) {
    if (const std::size_t crossing = plan.crossing_axis(); crossing != 0) {
      plan.swap_axes(1, crossing);
      if (fills_tiles<Inputs...>(plan.extents[0], plan.extents[1])) {
        return launch_map_tiles<rank, Out, Inputs...>(op, plan, f, each);
      }
      // With the short axis fastest, a warp touches a few runs of each operand.
      if (plan.extents[1] < std::min(plan.extents[0], map_tuning::least_tile_side)) {
        plan.swap_axes(0, 1);
      }
    }
  }
  launch_map<1, rank, Out, Inputs...>(op, plan, f, each);
}

#endif

/// `out = f(inputs...)` for each element, with the inputs broadcast to the shape of `out`. An input
/// may be the output itself, but must not overlap it in any other way.
template <class Out, int N, class F, class... Inputs>
void map_disjoint(const call_site& where, const handle<Out, N>& out, const F& f,
                  const Inputs&... inputs) {
#if defined(DEVARRAY_HAS_KERNELS)
  const shape<N>& extents = out.layout.extents;
  operation op(where);
  map_plan<sizeof...(Inputs) + 1> plan{
      .rank = N,
      .operands = {to_map_operand(op, out, extents, access_mode::write),
                   to_map_operand(op, inputs, extents, access_mode::read)...}};
  if (extents.size() == 0) return;
  std::reverse_copy(extents.begin(), extents.end(), plan.extents.begin());
  plan.simplify();

  plan.for_each_piece([&](const decltype(plan)& piece) {
    launch_piece<N, Out, typename Inputs::value_type...>(op, piece, f);
  });
#else
  static_assert(never<F>, "this call runs a kernel, so it must be in a .cu file");
#endif
}

struct identity_fn {
  template <class T>
  DEVARRAY_HOST_DEVICE T operator()(const T& value) const {
    return value;
  }
};

template <class T>
struct constant_fn {
  T value;
  DEVARRAY_HOST_DEVICE T operator()() const { return value; }
};

template <std::integral To, std::integral From>
bool fits(From value) {
  using limits = std::numeric_limits<To>;
  return std::cmp_greater_equal(+value, +limits::min()) &&
         std::cmp_less_equal(+value, +limits::max());
}

/// A host value as an element. As in NumPy, an integer must fit an integer type.
template <class T, class Scalar>
T checked_scalar(const Scalar& value, [[maybe_unused]] const call_site& where) {
  if constexpr (integer<T> && integer<Scalar>) {
    if (!fits<T>(value)) {
      throw error(concat(value, " is outside the element type's range of ",
                         std::numeric_limits<T>::min(), " to ", std::numeric_limits<T>::max()),
                  where);
    }
  }
  return convert<T>(value);
}

/// A contiguous copy in new memory, on the array's device.
template <class T, int N>
auto duplicate(const handle<T, N>& source, const call_site& where) {
  using result = handle<std::remove_const_t<T>, N>;
  if (!source.owner) return result{{}, source.layout};
  const device_scope scope(source.owner->context().id, where);
  auto copy = result::allocate(source.layout.extents, where);
  map_disjoint(where, copy, identity_fn(), source);
  return copy;
}

/// Whether writing `out` could change an element of `input` that another thread has yet to read.
template <class Out, int N, class T, int M>
bool interferes(const handle<Out, N>& out, const handle<T, M>& input, const call_site& where) {
  if (!out.span().overlaps(input.span())) return false;
  if (sizeof(Out) != sizeof(T) || static_cast<const void*>(out.data()) != input.data()) return true;
  const indices<N> strides = broadcast(input.layout, out.layout.extents, where).strides;
  for (int axis = 0; axis < N; ++axis) {
    if (out.layout.extents[axis] > 1 && strides[axis] != out.layout.strides[axis]) return true;
  }
  return false;
}

template <int N>
void require_distinct_elements(const layout<N>& out, const call_site& where) {
  for (int axis = 0; axis < N; ++axis) {
    if (out.extents[axis] > 1 && out.strides[axis] == 0 && out.extents.size() > 0) {
      throw shape_error(concat("can't write to a broadcast array: axis ", axis, " of shape ",
                               out.extents, " repeats one element"),
                        where);
    }
  }
}

/// As `map_disjoint`, but with any overlap: the result is that of reading the inputs first.
template <class Out, int N, class F, class... Inputs>
void map(const call_site& where, const handle<Out, N>& out, const F& f, const Inputs&... inputs) {
  require_distinct_elements(out.layout, where);
  if constexpr (sizeof...(Inputs) > 0) {
    if ((interferes(out, inputs, where) || ...)) {
      const auto staged = handle<Out, N>::allocate(out.layout.extents, where);
      map_disjoint(where, staged, f, inputs...);
      return map_disjoint(where, out, identity_fn(), staged);
    }
  }
  map_disjoint(where, out, f, inputs...);
}

}  // namespace devarray::inline DEVARRAY_ABI::detail
