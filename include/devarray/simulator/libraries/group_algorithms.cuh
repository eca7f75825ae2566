// Cooperative groups' reductions, scans and copies.
#pragma once

#include <devarray/simulator/libraries/groups.cuh>

namespace cooperative_groups {

using std::bit_and;
using std::bit_or;
using std::bit_xor;
using std::plus;

// Unlike the standard's, these give one of the values.

template <class T>
struct less {
  T operator()(T a, T b) const { return b < a ? b : a; }
};

template <class T>
struct greater {
  T operator()(T a, T b) const { return a < b ? b : a; }
};

template <std::copy_constructible T, std::invocable<T, T> Combine>
T reduce(const coalesced_group& group, T value, Combine combine) {
  return details::sim::gathered<T>(group.lanes(), value).fold(combine);
}

template <std::copy_constructible T, std::invocable<T, T> Combine = plus<T>>
T inclusive_scan(const coalesced_group& group, T value, Combine combine = {}) {
  return details::sim::gathered<T>(group.lanes(), value)
      .fold(combine, group.lanes_of(0, group.thread_rank() + 1));
}

template <std::copy_constructible T, std::invocable<T, T> Combine = plus<T>>
T exclusive_scan(const coalesced_group& group, T value, Combine combine = {}) {
  const details::sim::gathered<T> all(group.lanes(), value);
  return group.thread_rank() == 0 ? T{} : all.fold(combine, group.lanes_of(0, group.thread_rank()));
}

template <class Function, class... Arguments>
void invoke_one(const thread_group& group, Function&& function, Arguments&&... arguments) {
  if (group.thread_rank() == 0) function(std::forward<Arguments>(arguments)...);
}

/// The group's threads share the copy. It is whole after `wait`.
template <class T>
void memcpy_async(const thread_group& group, T* to, const T* from, std::size_t bytes) {
  for (std::size_t k = group.thread_rank(); k < bytes / sizeof(T); k += group.size())
    to[k] = from[k];
}

inline void wait(const thread_group& group,
                 std::source_location where = std::source_location::current()) {
  group.sync(where);
}

}  // namespace cooperative_groups
