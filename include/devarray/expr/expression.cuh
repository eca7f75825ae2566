#pragma once

#include <devarray/array/device_array.cuh>
#include <devarray/expr/views.cuh>

namespace devarray::inline DEVARRAY_ABI {

// Defines a member for a temporary, and for a name, which is an error outside `fuse`.
#define DEVARRAY_VIEW(signature, view, ...)                           \
  [[nodiscard]] auto signature&& {                                    \
    return detail::view(std::move(term_) __VA_OPT__(, ) __VA_ARGS__); \
  }                                                                   \
  [[nodiscard]] auto signature const& { return detail::view(named() __VA_OPT__(, ) __VA_ARGS__); }

/// Work that hasn't run yet. It keeps its arrays alive, and runs when it is assigned, made an
/// array, printed or fetched. Outside `fuse`, use it only as a temporary.
template <class Formula, int N, bool IsSymbolic, class... Leaves>
class [[nodiscard]] expression
    : public detail::mixin::operators<expression<Formula, N, IsSymbolic, Leaves...>> {
  using site = detail::call_site;
  using term_type = detail::term<Formula, N, IsSymbolic, Leaves...>;

 public:
  using is_lazy = void;
  using value_type = typename Formula::value_type;
  static constexpr bool is_symbolic = IsSymbolic;

  explicit expression(term_type&& parts) : term_(std::move(parts)) {}
  expression(expression&&) noexcept = default;
  expression(const expression&)
    requires IsSymbolic
  = default;

  static constexpr int rank() { return N; }
  [[nodiscard]] devarray::shape<N> shape() const noexcept { return term_.extents; }
  [[nodiscard]] index_t size() const noexcept { return term_.extents.size(); }
  [[nodiscard]] index_t shape(int axis, const site& where = site::current()) const {
    return term_.extents[detail::checked_axis(axis, N, where)];
  }

  // Views, as an array has them. Nothing runs.

  DEVARRAY_SUBSCRIPTS(&&, detail::selection<term_type>{std::move(term_)})
  DEVARRAY_SUBSCRIPTS(const&, detail::selection<term_type>{named()})
  DEVARRAY_VIEW(operator[](detail::located<index_t> i), row_of, i)
  DEVARRAY_VIEW(transpose(), transpose_of)
  DEVARRAY_VIEW(permute(const indices<N>& order, const site& where = site::current()),
                permutation_of, order, where)
  DEVARRAY_VIEW(flip(), flip_of)
  DEVARRAY_VIEW(flip(int axis, const site& where = site::current()), flip_of, axis, where)
  DEVARRAY_VIEW(expand_dims(int axis, const site& where = site::current()), expansion_of, axis,
                where)
  DEVARRAY_VIEW(squeeze(int axis, const site& where = site::current()), squeeze_of, axis, where)

  /// Picks along the first axis.
  template <detail::on_device Indices>
  [[nodiscard]] auto operator[](Indices&& picks) && {
    return detail::subscript(std::move(*this), std::forward<Indices>(picks), term_.where);
  }
  template <detail::on_device Indices>
  [[nodiscard]] auto operator[](Indices&& picks) const& {
    return expression(named())[std::forward<Indices>(picks)];
  }

  // These evaluate, and wait.

  [[nodiscard]] value_type item(const site& where = site::current()) && {
    return run(where).item(where);
  }
  [[nodiscard]] host_array<value_type, N> copy_to_host(const site& where = site::current()) && {
    return run(where).copy_to_host(where);
  }
  template <detail::host_range R>
  void copy_to_host(R&& range, const site& where = site::current()) && {
    run(where).copy_to_host(range, where);
  }
  [[nodiscard]] std::vector<value_type> to_vector(const site& where = site::current()) && {
    return run(where).to_vector(where);
  }

  // On a name, each is the error that says what to write.
  auto item() const& { return expression(named()).item(); }
  auto copy_to_host(auto&&... range) const& { return expression(named()).copy_to_host(range...); }
  auto to_vector() const& { return expression(named()).to_vector(); }

  // The rest is for the library.

  [[nodiscard]] term_type&& parts() && noexcept { return std::move(term_); }
  [[nodiscard]] term_type parts() const& { return named(); }
  [[nodiscard]] site where() const noexcept { return term_.where; }

 private:
  [[nodiscard]] term_type named() const {
    detail::require_temporary<const expression&>();
    return term_;
  }

  device_array<value_type, N> run(const site& where) { return {std::move(*this), where}; }

  term_type term_;
};

#undef DEVARRAY_VIEW

}  // namespace devarray::inline DEVARRAY_ABI
