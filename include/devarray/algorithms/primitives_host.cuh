// The simulator's stand-ins for the primitives in primitives_cub.cuh, with the same results.
#pragma once

#include <devarray/devarray.cuh>

#include <numeric>
#include <span>

namespace devarray::inline DEVARRAY_ABI::detail::primitives {

template <class Work, class... Spans>
__global__ void serial_kernel(Work work, Spans... spans) {
  const simulator::running_block unwatched;  // It is host code, with memory of its own.
  work(spans...);
}

/// Queues `work(out, inputs...)` on spans, so that it is ordered and captured like any kernel.
template <class Work, class Out, class... Inputs>
void queue_serial(const call_site& where, const Work& work, const handle<Out, 1>& out,
                  const handle<Inputs, 1>&... inputs) {
  operation op(where);
  raw_launch(op, serial_kernel<Work, std::span<Out>, std::span<const Inputs>...>, {}, work,
             {out.use(op, access_mode::write), std::size_t(out.size())},
             {inputs.use(op, access_mode::read), std::size_t(inputs.size())}...);
}

/// Copies `from` in the order of `key(index)`. libstdc++ 12's `stable_sort` draws a warning from
/// clang.
template <class T, std::invocable<std::size_t> Key>
void copy_sorted(std::span<T> to, std::span<const T> from, const Key& key) {
  std::vector<std::size_t> order(from.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return std::pair(key(i), i); });
  std::ranges::transform(order, to.begin(), [&](std::size_t i) { return from[i]; });
}

template <class T>
void sort_keys(const handle<T, 1>& in, const handle<T, 1>& out, const call_site& where) {
  const auto key = [](const T& value) {
    const auto x = computed_as<T>(value);
    return std::isnan(x) ? std::pair(std::signbit(x) ? -1 : 1, compute_t<T>()) : std::pair(0, x);
  };
  const auto work = [key](std::span<T> to, std::span<const T> from) {
    copy_sorted(to, from, [&](std::size_t i) { return key(from[i]); });
  };
  queue_serial(where, work, out, in);
}

template <std::unsigned_integral Key>
void sort_by_key(const handle<Key, 1>& keys, const handle<index_t, 1>& in,
                 const handle<index_t, 1>& out, const call_site& where) {
  const auto work = [](std::span<index_t> to, std::span<const index_t> from,
                       std::span<const Key> by) {
    copy_sorted(to, from, [&](std::size_t i) { return by[i]; });
  };
  queue_serial(where, work, out, in, keys);
}

template <class T, class Sum>
void inclusive_sum(const handle<T, 1>& in, const handle<Sum, 1>& out, const call_site& where) {
  const auto work = [](std::span<Sum> to, std::span<const T> from) {
    // CUB adds in a tree, whose error grows far more slowly than a running float's.
    using wide = std::conditional_t<std::integral<Sum>, Sum, precise_t<Sum>>;
    wide total{};
    for (std::size_t i = 0; i < to.size(); ++i) {
      const auto value = convert<wide>(convert<Sum>(from[i]));
      to[i] = convert<Sum>(total = i == 0 ? value : convert<wide>(add_fn()(total, value)));
    }
  };
  queue_serial(where, work, out, in);
}

template <class T, class Result, class Op>
void exclusive_scan(const handle<T, 1>& in, const handle<Result, 1>& out, const Result& init,
                    const Op& combine, const call_site& where) {
  const auto work = [init, combine](std::span<Result> to, std::span<const T> from) {
    to[0] = init;
    for (std::size_t i = 1; i < to.size(); ++i)
      to[i] = combine(to[i - 1], convert<Result>(from[i - 1]));
  };
  queue_serial(where, work, out, in);
}

template <class T>
void select(const handle<T, 1>& in, const handle<bool, 1>& flags, const handle<T, 1>& out,
            const call_site& where) {
  const auto work = [](std::span<T> to, std::span<const T> from, std::span<const bool> set) {
    for (std::size_t i = 0, count = 0; i < set.size(); ++i) {
      if (set[i]) to[count++] = from[i];
    }
  };
  queue_serial(where, work, out, in, flags);
}

template <std::same_as<index_t> Index>
void select_positions(const handle<bool, 1>& flags, const handle<Index, 1>& out,
                      const call_site& where) {
  const auto all = arange<Index>(flags.size());
  select(access::of(all), flags, out, where);
}

}  // namespace devarray::inline DEVARRAY_ABI::detail::primitives
