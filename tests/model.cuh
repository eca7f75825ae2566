// An array on the host that knows nothing of strides, for the notation to be compared with.
#pragma once

#include "support.cuh"

#include <functional>

using place = std::vector<index_t>;

template <class T>
struct host_model {
  /// The array whose element at `p` is `value_at(p)`.
  template <std::invocable<place> ValueAt>
  static host_model of(const place& extents, ValueAt value_at) {
    const index_t count =
        std::accumulate(extents.begin(), extents.end(), index_t{1}, std::multiplies());
    return {extents, tabulate(count, [&](index_t flat) {
              place p(extents.size());
              for (std::size_t k = p.size(); k-- > 0; flat /= extents[k]) p[k] = flat % extents[k];
              return static_cast<T>(value_at(p));
            })};
  }

  static host_model random(dice& roll, const place& extents, double low, double high) {
    return of(extents, [&](const place&) { return roll.values<T>(1, low, high)[0]; });
  }

  /// Broadcasts, as NumPy does.
  [[nodiscard]] std::size_t flat(const place& p) const {
    index_t offset = 0;
    for (std::size_t k = 0; k < extents.size(); ++k) {
      const index_t i = extents[k] == 1 ? 0 : p.at(p.size() - extents.size() + k);
      if (i < 0 || i >= extents[k]) throw std::out_of_range("the model's own index is wrong");
      offset = offset * extents[k] + i;
    }
    return static_cast<std::size_t>(offset);
  }

  T operator()(const place& p) const { return values.at(flat(p)); }

  template <int N>
  [[nodiscard]] da::shape<N> shape() const {
    da::shape<N> result;
    for (int k = 0; k < N; ++k) result[k] = extents.at(k);
    return result;
  }

  /// On the device, with strides at random if it has three axes.
  template <int N>
  [[nodiscard]] da::device_array<T, N> upload([[maybe_unused]] dice& roll) const {
    if constexpr (N == 3) {
      return scattered(roll, values, shape<3>());
    } else {
      return da::to_device(values, shape<N>());
    }
  }

  template <da::array_like X>
  [[nodiscard]] bool matches(X&& x) const {
    const auto found = x.shape();
    return place(found.begin(), found.end()) == extents && std::forward<X>(x).to_vector() == values;
  }

  /// False for a NaN.
  template <da::array_like X>
  [[nodiscard]] bool is_near(const X& x, double tolerance) const {
    const auto found = x.to_vector();
    return found.size() == values.size() &&
           first_wrong(std::ssize(found), [&](index_t i) {
             return std::abs(static_cast<double>(found[i]) - values[i]) <=
                    tolerance * std::max(1.0, std::abs(double(values[i])));
           }) == -1;
  }

  /// `fold(elements)` along the axes in `along`, which keep extent 1.
  template <std::invocable<std::vector<T>> Fold>
  [[nodiscard]] host_model reduced(const std::vector<int>& along, Fold fold) const {
    place kept = extents;
    for (const int k : along) kept[k] = 1;
    const host_model frame = of(kept, [](const place&) { return T(); });
    std::vector<std::vector<T>> rows(frame.values.size());
    of(extents, [&](const place& p) { return rows[frame.flat(p)].emplace_back((*this)(p)); });
    return {kept,
            tabulate(std::ssize(rows), [&](index_t i) { return static_cast<T>(fold(rows[i])); })};
  }

  place extents;
  std::vector<T> values;
};

/// Three extents: often a multiple of a pack, and sometimes more than a tile or a block.
inline place random_place(dice& roll) {
  place extents{roll.between(1, 5), roll.between(1, 7), roll.between(1, 9)};
  if (roll.between(0, 1) == 0) extents[2] *= 4;
  if (roll.between(0, 3) == 0) extents[roll.between(0, 2)] += 68;
  return extents;
}

template <class T>
double total_of(const std::vector<T>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

/// Random floats, as the doubles that a reference works in.
inline host_model<double> random_reals(dice& roll, const place& extents, double low, double high) {
  return host_model<double>::of(extents,
                                [&](const place&) { return roll.values<float>(1, low, high)[0]; });
}

template <int N>
da::device_array<float, N> as_floats(dice& roll, const host_model<double>& model) {
  return host_model<float>{model.extents, {model.values.begin(), model.values.end()}}.upload<N>(
      roll);
}

/// Python's `%`, for a positive `n`.
inline index_t wrapped(index_t i, index_t n) { return (i % n + n) % n; }
