// What `a[mask]` and `a[indices]` are.
#pragma once

#include <devarray/expr/scatter.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

struct masked_fn {
  template <class Value, class T>
  __device__ T operator()(bool is_set, const Value& value, const T& old) const {
    return is_set ? convert<T>(value) : old;
  }
};

/// `a[mask]`, which can only be written: its length isn't known without a wait.
/// Having `Array` as an argument lets the operators be found for it.
template <array Array, class Mask>
class [[nodiscard]] masked : public mixin::operators<masked<Array, Mask>> {
  static constexpr int N = Array::rank();
  static_assert(Mask::rank <= N, "the mask has more axes than the array");

 public:
  using is_lazy = void;
  using value_type = typename Array::value_type;
  static constexpr int rank() { return N; }

  /// The mask covers the leading axes.
  masked(Array whole, Mask mask, const call_site& where)
      : whole_(std::move(whole)), mask_(std::move(mask)), where_(where) {
    for (int axis = 0; axis < Mask::rank; ++axis) {
      if (mask_.extents[axis] == whole_.shape()[axis]) continue;
      throw shape_error(
          concat("a mask of shape ", mask_.extents, " doesn't fit shape ", whole_.shape()), where);
    }
  }

  template <class Source>
  void operator=(Source&& source) && {  // NOLINT(misc-unconventional-assign-operator)
    require_value(source, where_);
    store(std::forward<Source>(source), where_);
  }

  // The rest is for the library.

  Array& whole() { return whole_; }
  [[nodiscard]] call_site where() const { return where_; }

  /// A value has the array's shape, or is the same for every element of the mask.
  template <class Source>
  void require_value([[maybe_unused]] const Source& source,
                     [[maybe_unused]] const call_site& where) const {
    if constexpr (on_device<Source>) {
      const auto extents = source.shape();
      bool fits = rank_of<Source> <= N - Mask::rank || extents.size() == 1;
      if constexpr (rank_of<Source> == N) fits = fits || extents == whole_.shape();
      if (fits) return;
      throw shape_error(concat("a[mask] takes a scalar or values of a's own shape ", whole_.shape(),
                               ", not ", extents,
                               ": to place as many values as compress gives, flatten both and "
                               "write a[nonzero(mask)] = values"),
                        where);
    }
  }

  template <class Source>
  void store(Source&& source, const call_site& where) {
    auto merged = combine(where, masked_fn(), with_trailing_axes<N - Mask::rank>(std::move(mask_)),
                          value_term<value_type>(std::forward<Source>(source), where),
                          as_term(whole_, where));
    whole_.assign(to_expression(std::move(merged)), where);
  }

  [[nodiscard]] devarray::shape<N> shape() const { return parts().extents; }
  [[nodiscard]] auto parts() const {
    static_assert(never<Array>,
                  "a[mask] can only be written, as in a[mask] = 2 * a: to read, write "
                  "da::compress(mask, a) or da::where(mask, a, other)");
    return as_term(whole_, where_);
  }

 private:
  Array whole_;
  Mask mask_;
  call_site where_;
};

/// `a[indices]`: the expression `Read`, which can also be assigned to.
template <class Read, class Array, class Picks>
class [[nodiscard]] indexed : public Read {
 public:
  indexed(Read read, Array whole, Picks picks)
      : Read(std::move(read)), whole_(std::move(whole)), picks_(std::move(picks)) {}
  indexed(indexed&&) noexcept = default;

#if defined(DEVARRAY_HAS_KERNELS)
  template <class Source>
  void operator=(Source&& source) && {  // NOLINT(misc-unconventional-assign-operator)
    scatter<store_op>(this->where(), whole_, std::forward<Source>(source), std::move(picks_));
  }
#endif

 private:
  Array whole_;
  Picks picks_;
};

template <on_device A, on_device Chosen>
auto subscript(A whole, Chosen&& chosen, const call_site& where) {
  constexpr bool is_mask = std::same_as<value_t<Chosen>, bool>;
  static_assert(is_mask || index_argument<Chosen>,
                "indices must be integers, and a mask bool: convert with da::astype<T>");
  static_assert(!is_mask || array<A>,
                "only an array takes a mask: write da::where(mask, e, other)");
  auto picks = as_term(std::forward<Chosen>(chosen), where);
  using picks_type = decltype(picks);
  const call_site line = picks.where.line() != 0 ? picks.where : where;
  if constexpr (is_mask) {
    return masked<A, picks_type>(std::move(whole), std::move(picks), line);
  } else if constexpr (lazy<A> || symbolic<Chosen>) {
    return to_expression(gathered(line, as_term(std::move(whole), line), std::move(picks)));
  } else {
    auto read = to_expression(gathered(line, as_term(whole, line), picks));
    return indexed<decltype(read), A, picks_type>(std::move(read), std::move(whole),
                                                  std::move(picks));
  }
}

}  // namespace devarray::inline DEVARRAY_ABI::detail
