// How a kernel reports a bad value in the user's data, in every build. The thread that finds it
// first writes a record in host memory, and the next wait throws it.
#pragma once

#include <devarray/runtime/device/context.cuh>
#include <devarray/runtime/order/thread_state.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

struct data_fault {
  /// For a negative result that an unsigned type can't hold.
  static constexpr int no_axis = -1;

  index_t value;
  bool is_unsigned;  ///< Whether `value` stands for an unsigned one.
  int axis;
  index_t extent;
  call_site where;
};

/// A kernel's end of a device's `fault_mailbox`.
struct fault_reporter {
  struct record {
    volatile unsigned is_raised;
    data_fault what;
  };

  unsigned* gate;  ///< In device memory, so that a billion bad values don't each cross the link.
  record* to;
  call_site where;
};

template <std::integral Value>
__device__ __attribute__((noinline)) void report(fault_reporter faults, Value value, int axis,
                                                 index_t extent);

#if defined(DEVARRAY_HAS_KERNELS)

template <std::integral Value>
__device__ void report(fault_reporter faults, Value value, int axis, index_t extent) {
  if (*static_cast<volatile unsigned*>(faults.gate) != 0 || atomicExch(faults.gate, 1U) != 0)
    return;
  faults.to->what = {static_cast<index_t>(value), std::is_unsigned_v<Value>, axis, extent,
                     faults.where};
  __threadfence_system();
  faults.to->is_raised = 1;
}

#endif

/// One for each life of a device that has needed it, never destroyed.
class fault_mailbox {
 public:
  static fault_reporter reporter(device_context& context, const call_site& where) {
    const std::lock_guard lock(all().mutex);
    fault_mailbox* own = all().first;
    while (own != nullptr && (own->context_ != &context || own->life_->is_over())) own = own->next_;
    if (own == nullptr) all().first = own = new fault_mailbox(context, where);
    return {own->gate_, own->record_, where};
  }

  static void throw_pending() {
    for (fault_mailbox* box = all().first; box != nullptr; box = box->next_) {
      if (!box->life_->is_over() && box->record_->is_raised != 0) box->empty();
    }
  }

 private:
  struct registry {
    std::mutex mutex;
    std::atomic<fault_mailbox*> first;
  };

  DEVARRAY_ONE_PER_PROCESS static registry& all() {
    static registry only{};
    return only;
  }

  fault_mailbox(device_context& context, const call_site& where)
      : context_(&context), next_(all().first) {
    const outside_capture outside;
    const device_scope scope(context.id, where);
    life_ = &device_life::current(where);
    void* memory = nullptr;
    check(cudaMalloc(&memory, sizeof *gate_), "preparing to check indices", where);
    gate_ = static_cast<unsigned*>(memory);
    check(cudaHostAlloc(&memory, sizeof *record_, cudaHostAllocPortable | cudaHostAllocMapped),
          "preparing to check indices", where);
    record_ = static_cast<fault_reporter::record*>(memory);
    open();
  }

  /// On a stream of its own, so that it waits for nothing else.
  void open() {
    record_->is_raised = 0;
    const unique_stream own = make_stream();
    check(cudaMemsetAsync(gate_, 0, sizeof *gate_, own.get()), "preparing to check indices");
    check(cudaStreamSynchronize(own.get()), "preparing to check indices");
  }

  void empty() {
    const device_scope scope(context_->id, {});
    const std::lock_guard lock(context_->whole_device);
    if (record_->is_raised == 0) return;  // Another thread has thrown it.
    context_->wait({});                   // Or the same kernel might report again.
    const data_fault what = record_->what;
    open();
    if (what.axis == data_fault::no_axis) {
      throw error(concat("the result ", what.value,
                         " doesn't fit its unsigned type: convert the "
                         "unsigned operand with da::astype"),
                  what.where);
    }
    throw index_error(
        concat("index ",
               what.is_unsigned ? to_text(std::uint64_t(what.value)) : to_text(what.value),
               " is outside axis ", what.axis, ", which has extent ", what.extent),
        what.where);
  }

  device_context* context_;
  fault_mailbox* next_;
  const device_life* life_ = nullptr;
  unsigned* gate_ = nullptr;
  fault_reporter::record* record_ = nullptr;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail
