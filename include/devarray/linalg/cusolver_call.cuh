// One call's use of cuSOLVER: its handle, its stream, and its arrays.
#pragma once

#include <devarray/linalg/gemm_cublas.cuh>
#include <devarray/linalg/matrices.cuh>

#include <cusolverDn.h>

namespace devarray::inline DEVARRAY_ABI::detail::solvers {

/// The vendor's name for an element type.
template <class T>
using vendor_t =
    std::conditional_t<complex_number<T>,
                       std::conditional_t<sizeof(T) == 8, cuComplex, cuDoubleComplex>, T>;

/// The matrices or rows along an array's first axis.
template <class T>
struct items {
  DEVARRAY_HOST_DEVICE T* operator[](index_t item) const { return first + item * step; }

  T* first;
  index_t step;
};

template <class T>
__global__ void list_items_kernel(items<T> all, view<T*> addresses) {
  for (const index_t item : grid_stride(addresses.size())) addresses[item] = all[item];
}

struct cusolver_slot {
  std::mutex mutex;
  cusolverDnHandle_t handle = nullptr;
  gesvdjInfo_t svd_settings = nullptr;
  syevjInfo_t eigh_settings = nullptr;
};

/// Each device has one handle. Its stream is state, so threads take turns.
class cusolver_call {
 public:
  cusolver_call(const char* action, const call_site& where)
      : action_(action),
        range_(action),
        op_(where),
        own_(device_state<cusolver_slot>(where)),
        lock_(own_.mutex) {
    refuse_in_capture(action, where);
    if (own_.handle == nullptr) {
      check(cusolverDnCreateGesvdjInfo(&own_.svd_settings));
      check(cusolverDnCreateSyevjInfo(&own_.eigh_settings));
      check(cusolverDnCreate(&own_.handle));
    }
    check(cusolverDnSetStream(own_.handle, op_.stream()));
  }

  /// Calls `routine(handle, arguments...)`.
  template <class Routine, class... Arguments>
  void operator()(Routine routine, Arguments... arguments) const {
    check(routine(own_.handle, arguments...));
  }

  template <class T, int N>
  items<vendor_t<T>> use(const device_array<T, N>& array) {
    return {reinterpret_cast<vendor_t<T>*>(access::of(array).use(op_, access_mode::write)),
            array.strides()[0]};
  }

  /// Memory that lasts as long as the call's work.
  template <class T>
  T* borrow(index_t count) {
    borrowed_.push_back(handle<std::byte, 1>::allocate(
        std::max<index_t>(count, 1) * index_t{sizeof(T)}, op_.where()));
    return reinterpret_cast<T*>(borrowed_.back().use(op_, access_mode::write));
  }

  /// For the batched routines.
  template <class T>
  T** addresses_of(items<T> all, index_t count) {
    T** const list = borrow<T*>(count);
    raw_launch(op_, list_items_kernel<T>, grid_stride_config(op_.context(), count), all,
               {list, count});
    return list;
  }

  [[nodiscard]] const operation& op() const { return op_; }
  [[nodiscard]] gesvdjInfo_t svd_settings() const { return own_.svd_settings; }
  [[nodiscard]] syevjInfo_t eigh_settings() const { return own_.eigh_settings; }

 private:
  void check(cusolverStatus_t status) const {
    if (status == CUSOLVER_STATUS_SUCCESS) return;
    cudaGetLastError();
    const char* const cause = status == CUSOLVER_STATUS_ALLOC_FAILED ? "the device is out of memory"
                                                                     : "cuSOLVER reports an error";
    throw error(
        concat(action_, " failed: ", cause, " [cusolverStatus_t ", static_cast<int>(status), "]"),
        op_.where());
  }

  const char* action_;
  trace_range range_;
  std::vector<handle<std::byte, 1>> borrowed_;  // They outlive the operation.
  operation op_;
  cusolver_slot& own_;
  std::lock_guard<std::mutex> lock_;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail::solvers
