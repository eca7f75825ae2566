// Stencils on the host, a cell at a time, and rules that notice any wrong neighbour.
#pragma once

#include <devarray/stencil.cuh>

#include <cuda/std/tuple>

#include <array>
#include <random>
#include <vector>

// Before a rule's formula, which takes the host's windows only on the host.
#if defined(__NVCC__)
#  define ON_EITHER_SIDE _Pragma("nv_exec_check_disable")
#else
#  define ON_EITHER_SIDE
#endif

namespace stencil_model {

namespace da = devarray;
using da::index_t;

enum class outside : std::uint8_t { edge, wrap, reflect, symmetric, constant, fixed };
inline constexpr std::array every_boundary{outside::edge,      outside::wrap,     outside::reflect,
                                           outside::symmetric, outside::constant, outside::fixed};

/// The constant for a side: 3 and 4 for the first axis, 5 and 6 for the next.
inline int side_value(int axis, bool after) { return 3 + 2 * axis + (after ? 1 : 0); }

template <int N, class F>
da::stencil<F> stencil_with(const F& f, outside kind) {
  int sides[N][2];
  for (int k = 0; k < 2 * N; ++k) sides[k / 2][k % 2] = side_value(k / 2, k % 2 != 0);
  switch (kind) {
    case outside::edge: return {f, da::boundary::edge};
    case outside::wrap: return {f, da::boundary::wrap};
    case outside::reflect: return {f, da::boundary::reflect};
    case outside::symmetric: return {f, da::boundary::symmetric};
    case outside::constant: return {f, da::boundary::constant(sides)};
    default: return {f, da::boundary::fixed};
  }
}

/// Bounces off the ends until it is inside.
inline index_t inside(outside kind, index_t i, index_t extent) {
  while (i < 0 || i >= extent) {
    if (kind == outside::wrap) {
      i += i < 0 ? extent : -extent;
    } else if (kind == outside::symmetric) {
      i = i < 0 ? -1 - i : 2 * extent - 1 - i;
    } else if (kind == outside::reflect && extent > 1) {
      i = i < 0 ? -i : 2 * extent - 2 - i;
    } else {
      i = i < 0 ? 0 : extent - 1;
    }
  }
  return i;
}

template <class T, int N>
struct host_window {
  template <class... Ints>
  T operator()(Ints... steps) const {
    const int offsets[] = {steps...};
    index_t flat = 0;
    int side = 0;
    for (int axis = 0; axis < N; ++axis) {
      const index_t i = at[axis] + offsets[axis];
      if (i < 0 || i >= extents[axis]) side = side_value(axis, i >= 0);
      flat = flat * extents[axis] + inside(kind, i, extents[axis]);
    }
    return kind == outside::constant && side != 0 ? static_cast<T>(side) : values[flat];
  }
  [[nodiscard]] da::indices<N> position() const { return at; }

  const std::vector<T>& values;
  da::shape<N> extents;
  da::indices<N> at;
  outside kind;
};

/// Advances the first few of `arrays` by `Rule::of`.
template <class Rule, int N, class... Ts>
void iterate(index_t steps, outside kind, const da::shape<N>& extents, std::vector<Ts>&... arrays) {
  for (; steps > 0; --steps) {
    const std::tuple old(arrays...);
    for (index_t flat = 0; flat < extents.size(); ++flat) {
      da::indices<N> at;
      bool is_kept = false;
      index_t rest = flat;
      for (int axis = N - 1; axis >= 0; rest /= extents[axis--]) {
        at[axis] = rest % extents[axis];
        is_kept = is_kept || std::min(at[axis], extents[axis] - 1 - at[axis]) < Rule::radius;
      }
      if (kind == outside::fixed && is_kept) continue;
      const auto result = std::apply(
          [&](const std::vector<Ts>&... each) {
            return Rule::of(host_window<Ts, N>{each, extents, at, kind}...);
          },
          old);
      const auto all = std::tie(arrays...);
      if constexpr (std::is_arithmetic_v<decltype(result)>) {
        std::get<0>(all)[flat] = result;
      } else {
        cuda::std::tie(std::get<0>(all)[flat], std::get<1>(all)[flat]) = result;
      }
    }
  }
}

template <class T>
std::vector<T> random_cells(index_t count, unsigned seed) {
  std::minstd_rand engine(seed);
  std::vector<T> cells(static_cast<std::size_t>(count));
  for (T& cell : cells) cell = static_cast<T>(engine() % 251);
  return cells;
}

/// Gives each corner of the window, each axis's neighbours and the position a weight of its own.
template <class T, int N, int Radius>
struct scramble {
  static constexpr int radius = Radius;

  ON_EITHER_SIDE
  template <class Window>
  DEVARRAY_HOST_DEVICE static T of(const Window& u) {
    constexpr int r = Radius;
    const da::indices<N> at = u.position();
    const auto sum = [](auto... terms) {
      unsigned total = 1;
      ((total = 3 * total + static_cast<unsigned>(terms)), ...);
      total ^= total >> 7;
      return static_cast<T>(std::integral<T> ? total : total % 65536);
    };
    if constexpr (N == 1) {
      return sum(at[0], u(-r), u(-1), u(0), u(r - 1), u(r));
    } else if constexpr (N == 2) {
      return sum(at[0], at[1], u(-r, -r), u(-r, r), u(r, -r), u(r, r), u(0, 0), u(1, r - 1),
                 u(0, -1));
    } else {
      return sum(at[0], at[1], at[2], u(-r, -r, r), u(r, r, -r), u(r, -r, 0), u(0, r, r),
                 u(0, 0, 0), u(-1, 0, -1));
    }
  }
  __device__ T operator()(const da::window<T, N, Radius>& u) const { return of(u); }
};

/// Two fields and a coefficient, of three sizes and two radii. Its arithmetic is exact.
struct coupled {
  static constexpr int radius = 2;

  ON_EITHER_SIDE
  template <class A, class B, class C>
  DEVARRAY_HOST_DEVICE static cuda::std::tuple<double, std::uint16_t> of(const A& a, const B& b,
                                                                         const C& c) {
    const auto mixed = static_cast<int>(a(-2, 1) + 2 * a(2, -2)) + b(0, 1) * c(1, -1);
    return {mixed % 1009, static_cast<std::uint16_t>(b(-1, -1) + mixed + c(0, 0))};
  }
  __device__ cuda::std::tuple<double, std::uint16_t> operator()(
      da::window<double, 2, 2> a, da::window<std::uint16_t, 2> b,
      da::window<std::uint8_t, 2> c) const {
    return of(a, b, c);
  }
};

struct life {
  static constexpr int radius = 1;

  ON_EITHER_SIDE
  template <class Window>
  DEVARRAY_HOST_DEVICE static std::uint8_t of(const Window& cell) {
    const int around = cell(-1, -1) + cell(-1, 0) + cell(-1, 1) + cell(0, -1) + cell(0, 1) +
                       cell(1, -1) + cell(1, 0) + cell(1, 1);
    return around == 3 || (around == 2 && cell(0, 0) == 1) ? 1 : 0;
  }
  __device__ std::uint8_t operator()(da::window<std::uint8_t, 2> cell) const { return of(cell); }
};

struct relax {
  static constexpr int radius = 1;

  ON_EITHER_SIDE
  template <class Window>
  DEVARRAY_HOST_DEVICE static double of(const Window& u) {
    return 0.25 * (u(-1) + u(1)) + 0.5 * u(0);
  }
  __device__ double operator()(da::window<double, 1> u) const { return of(u); }
};

}  // namespace stencil_model
