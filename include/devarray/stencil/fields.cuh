// The arrays that `iterate` advances, each with a spare copy that takes turns with it.
#pragma once

#include <devarray/devarray.cuh>
#include <devarray/stencil/schedule.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// How far a value moved. It is 0 for an infinity that stayed, and NaN for a NaN.
struct change_fn {
  template <number T>
  DEVARRAY_HOST_DEVICE double operator()(const T& a, const T& b) const {
    if constexpr (std::integral<T>) {
      using wide = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>;
      const auto bits = [](T value) {
        return static_cast<std::uint64_t>(static_cast<wide>(value));
      };
      return static_cast<double>(a < b ? bits(b) - bits(a) : bits(a) - bits(b));
    } else if constexpr (complex_number<T>) {
      return ::hypot((*this)(a.real(), b.real()), (*this)(a.imag(), b.imag()));
    } else {
      const auto x = convert<double>(a);
      const auto y = convert<double>(b);
      return x == y ? 0 : ::fabs(x - y);
    }
  }
};

template <int N, int... Ns>
void require_one_shape(const call_site& where, const shape<N>& first, const shape<Ns>&... rest) {
  int n = 1;
  [[maybe_unused]] const auto compare = [&](const shape<N>& other) {
    ++n;
    if (other == first) return;
    throw shape_error(concat("a stencil's arrays must have one shape, but the first has ", first,
                             " and number ", n, " has ", other),
                      where);
  };
  (compare(rest), ...);
}

template <class Rule>
class stencil_fields {
  static constexpr int N = Rule::rank;
  using sources = typename bounded_rule<Rule>::sources;
  using targets = typename bounded_rule<Rule>::targets;

 public:
  /// The arrays hold `cells` of the grid. It changes none of them, and allocates nothing.
  template <class... Ts>
  stencil_fields(const box<N>& cells, const call_site& where, const handle<Ts, N>&... arrays)
      : own_{{arrays.to_operand(where)...}, cells}, where_(where) {
    require_one_shape(where, arrays.layout.extents...);
    const shape<N> extents = cells.extents();
    for (std::size_t n = 0; n < Rule::fields; ++n) {
      require_distinct_elements(own_.arrays[n].layout_in(extents), where);
      for (std::size_t other = n + 1; other < Rule::arrays; ++other) {
        if (!may_overlap(own_.arrays[n], extents, own_.arrays[other], extents)) continue;
        throw error(concat("array ", n + 1, " is updated, so it must not overlap array ", other + 1,
                           ": pass a copy"),
                    where);
      }
    }
    current_ = own_;
    next_.cells = cells;
  }

  /// Allocates the spare copies.
  void prepare() {
    for_each_field([&]<class T>(std::size_t n, std::type_identity<T>) {
      next_.arrays[n] = handle<T, N>::allocate(own_.cells.extents(), where_).to_operand(where_);
    });
  }

  [[nodiscard]] const sources& current() const { return current_; }
  [[nodiscard]] const targets& next() const { return next_; }

  /// After a pass has written `next()`.
  void swap() {
    std::swap_ranges(next_.arrays.begin(), next_.arrays.end(), current_.arrays.begin());
    is_home_ = !is_home_;
  }

  /// Leaves the current values in the user's arrays.
  void bring_home() {
    if (is_home_) return;
    for_each_field([&]<class T>(std::size_t n, std::type_identity<T>) {
      map_disjoint<copied_t<T>>(own_.cells.extents(), own_.arrays[n],
                                copy_of<copied_t<T>>(current_.arrays[n]), where_);
    });
    swap();
  }

  /// In any field, in the last pass. It waits.
  [[nodiscard]] double largest_change() const {
    const shape<N> extents = own_.cells.extents();
    if (extents.size() == 0) return 0;
    std::vector<device_array<double, 0>> each;
    for_each_field([&]<class T>(std::size_t n, std::type_identity<T>) {
      auto changes =
          combine(where_, change_fn(), single_term<T>(current_.arrays[n], extents, where_),
                  single_term<T>(next_.arrays[n], extents, where_));
      each.push_back(devarray::max(to_expression(std::move(changes)), all_axes(), where_));
    });
    double largest = 0;
    for (const auto& change : each) largest = maximum_fn()(largest, change.item(where_));
    return largest;
  }

 private:
  template <class Visit>
  static void for_each_field(const Visit& visit) {
    [&]<std::size_t... Is>(std::index_sequence<Is...>) {
      (visit(Is, std::type_identity<typename Rule::template element<Is>>()), ...);
    }(std::make_index_sequence<Rule::fields>());
  }

  sources own_;
  sources current_;
  targets next_;
  bool is_home_ = true;
  call_site where_;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif
