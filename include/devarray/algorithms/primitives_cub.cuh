// The primitives behind the algorithms, on CUB. Each takes contiguous arrays that aren't empty.
#pragma once

#include <devarray/devarray.cuh>

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

namespace devarray::inline DEVARRAY_ABI::detail::primitives {

/// Makes CUB's two calls: `call(nullptr, bytes)` for the size of its workspace, and then the work.
/// It must outlive the operation.
class workspace {
 public:
  template <std::invocable<void*, std::size_t&> Call>
  void run(operation& op, const char* name, const Call& call) {
    cudaGetLastError();  // CUB would report an error that the user left unchecked as its own.
    const trace_range range(name);
    std::size_t bytes = 0;
    check(call(nullptr, bytes), name, op.where());
    memory_ = handle<std::byte, 1>::allocate(std::max<std::size_t>(bytes, 1), op.where());
    check(call(memory_.use(op, access_mode::write), bytes), name, op.where());
  }

 private:
  handle<std::byte, 1> memory_;
};

/// CUB is tuned for 32-bit counts.
template <class Call>
cudaError_t with_narrow_count(index_t count, const Call& call) {
  return count <= INT32_MAX ? call(static_cast<std::uint32_t>(count)) : call(count);
}

template <class T>
const T* read(operation& op, const handle<T, 1>& array) {
  return array.use(op, access_mode::read);
}

template <class T>
T* write(operation& op, const handle<T, 1>& array) {
  return array.use(op, access_mode::write);
}

/// By the bits: a NaN goes first or last by its sign, and the two zeros are equal.
template <class T>
void sort_keys(const handle<T, 1>& in, const handle<T, 1>& out, const call_site& where) {
  workspace space;
  operation op(where);
  space.run(op, "sorting", [&, from = read(op, in), to = write(op, out)](void* at, auto& bytes) {
    return with_narrow_count(in.size(), [&](auto count) {
      return cub::DeviceRadixSort::SortKeys(at, bytes, from, to, count, 0, 8 * sizeof(T),
                                            op.stream());
    });
  });
}

/// Stable.
template <std::unsigned_integral Key>
void sort_by_key(const handle<Key, 1>& keys, const handle<index_t, 1>& in,
                 const handle<index_t, 1>& out, const call_site& where) {
  const auto sorted_keys = handle<Key, 1>::allocate(keys.size(), where);
  workspace space;
  operation op(where);
  space.run(op, "sorting",
            [&, by = read(op, keys), spare = write(op, sorted_keys), from = read(op, in),
             to = write(op, out)](void* at, auto& bytes) {
              return cub::DeviceRadixSort::SortPairs(at, bytes, by, spare, from, to, in.size(), 0,
                                                     8 * sizeof(Key), op.stream());
            });
}

/// A plain pointer where it can be, which CUB loads faster.
template <class To, class T>
auto converting(const T* values) {
  if constexpr (std::same_as<To, T>) {
    return values;
  } else {
    return thrust::make_transform_iterator(values, convert_fn<To>());
  }
}

template <class T, class Sum>
void inclusive_sum(const handle<T, 1>& in, const handle<Sum, 1>& out, const call_site& where) {
  workspace space;
  operation op(where);
  space.run(op, "scanning", [&, from = read(op, in), to = write(op, out)](void* at, auto& bytes) {
    return with_narrow_count(in.size(), [&](auto count) {
      return cub::DeviceScan::InclusiveSum(at, bytes, converting<Sum>(from), to, count,
                                           op.stream());
    });
  });
}

/// `combine` takes and gives `Result`s.
template <class T, class Result, class Op>
void exclusive_scan(const handle<T, 1>& in, const handle<Result, 1>& out, const Result& init,
                    const Op& combine, const call_site& where) {
  workspace space;
  operation op(where);
  space.run(op, "scanning", [&, from = read(op, in), to = write(op, out)](void* at, auto& bytes) {
    return cub::DeviceScan::ExclusiveScan(at, bytes, converting<Result>(from), to, combine, init,
                                          in.size(), op.stream());
  });
}

/// `source(op)` gives an iterator. `out` has one element for each flag that is set.
template <class T, class Source>
void select_from(const Source& source, const handle<bool, 1>& flags, const handle<T, 1>& out,
                 const call_site& where) {
  const auto selected = handle<index_t, 1>::allocate(1, where);
  workspace space;
  operation op(where);
  space.run(op, "selecting",
            [&, from = source(op), set = read(op, flags), to = write(op, out),
             count = write(op, selected)](void* at, auto& bytes) {
              return cub::DeviceSelect::Flagged(at, bytes, from, set, to, count, flags.size(),
                                                op.stream());
            });
}

template <class T>
void select(const handle<T, 1>& in, const handle<bool, 1>& flags, const handle<T, 1>& out,
            const call_site& where) {
  select_from([&](operation& op) { return read(op, in); }, flags, out, where);
}

/// A template, so that only a program that calls it compiles CUB's kernel.
template <std::same_as<index_t> Index>
void select_positions(const handle<bool, 1>& flags, const handle<Index, 1>& out,
                      const call_site& where) {
  select_from([](operation& /*op*/) { return thrust::counting_iterator<Index>(0); }, flags, out,
              where);
}

}  // namespace devarray::inline DEVARRAY_ABI::detail::primitives
