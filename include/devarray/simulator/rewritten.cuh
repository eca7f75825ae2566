// What the rewriter's output calls. tools/rewrite/rewrite.hpp shows that output.
#pragma once

#include <devarray/simulator/kernels.cuh>

#include <chrono>
#include <new>
#include <type_traits>

namespace devarray::simulator {

// Kernels

consteval int launch_bounds(int threads = card::threads_per_block, int /*resident*/ = 0,
                            int /*cluster*/ = 0) {
  return threads;
}

struct kernel_address {
  const void* address = nullptr;
  decltype(kernel_record::call) call = nullptr;
};

/// A kernel passes itself to this. An overloaded name doesn't compile, and so stays unknown.
struct take_address {
  template <class... Params>
  kernel_address operator()(void (*kernel)(Params...)) const {
    return {reinterpret_cast<const void*>(kernel), [](const void* self, void** arguments) {
              [&]<std::size_t... Is>(std::index_sequence<Is...>) {
                reinterpret_cast<void (*)(Params...)>(const_cast<void*>(self))(
                    *static_cast<Params*>(arguments[Is])...);
              }(std::index_sequence_for<Params...>());
            }};
  }
};

template <class Self>
kernel_address address_from() {
  if constexpr (std::invocable<Self, take_address>) {
    return Self()(take_address());
  } else {
    return {};
  }
}

inline bool register_kernel(const kernel_address& kernel, int most_threads) {
  const auto held = machine::get();
  kernel_record& record = kernel_table()[kernel.address];
  record.call = kernel.call;
  record.most_threads = most_threads;
  return true;
}

/// Mentioning it puts the kernel in the table when the program starts.
template <class Self, int MostThreads>
inline const bool is_registered = register_kernel(address_from<Self>(), MostThreads);

/// Gives each thread a copy of the arguments' bytes, as CUDA does: no constructor or destructor
/// runs.
template <std::invocable Body>
struct copied_for_each_thread {
  void operator()() const {
    alignas(Body) std::byte own[sizeof(Body)];
    __builtin_memcpy(own, bytes, sizeof(Body));
    (*std::launder(reinterpret_cast<Body*>(own)))();
  }

  alignas(Body) std::byte bytes[sizeof(Body)];
};

template <int MostThreads, std::default_initializable Self, std::invocable Body>
[[gnu::noinline]] bool queue_if_launched(const char* name, const Body& body) {
  static_cast<void>(&is_registered<Self, MostThreads>);
  configuration* const pending = configuration::take();
  if (pending == nullptr) return false;
  copied_for_each_thread<Body> call;
  std::memcpy(call.bytes, static_cast<const void*>(&body), sizeof(Body));
  pending->launch(address_from<Self>().address, name, MostThreads, call);
  return true;
}

/// A kernel's whole body. Under a `configuration` it queues a grid. Otherwise the caller is a
/// thread of one that `da::launch` queued.
template <int MostThreads, std::default_initializable Self, std::invocable Body>
void kernel_body(Self /*self*/, const char* name, Body body) {
  if (in_kernel() || !queue_if_launched<MostThreads, Self>(name, body)) body();
}

// Variables

template <class Variable>
shared_variable describe(Variable& variable, const char* name) {
  return {const_cast<std::byte*>(bytes_of(variable).data()), sizeof variable, name};
}

template <class Variable>
shared_variable describe(guarded<Variable>& home, const char* name) {
  return {describe(home.value, name).data, sizeof(Variable), name, bytes_of(home)};
}

template <class Variable>
void declare_shared(Variable& variable, const char* name) {
  running_block()->declare_shared(describe(variable, name));
}

/// For a variable that may be in a file that wasn't rewritten. False if it is a thread's own.
template <class Variable>
bool claim_shared(Variable& variable) {
  const running_block block;
  if (block->is_shared(&variable)) return true;
  if (block->is_local(&variable)) return false;
  block->declare_shared(describe(variable, "a shared_array"));
  return true;
}

template <class Variable>
bool declare_shared_everywhere(Variable& variable, const char* name) {
  const auto held = machine::get();
  shared_memory::at_namespace_scope().push_back(describe(variable, name));
  return true;
}

template <class Variable>
bool declare_managed(Variable& variable) {
  machine::get()->memory.adopt(bytes_of(variable), memory_kind::managed);
  return true;
}

// Calls

/// A long loop may be waiting for another thread to write a `volatile`, and that one must get to
/// run.
[[gnu::no_sanitize("thread")]] constexpr void go_round() {
  constexpr unsigned patience = 4096;
  if (__builtin_is_constant_evaluated() || !in_kernel()) return;
  if (++built_ins.loop_rounds == patience) [] { running_block()->yield(); }();
}

[[noreturn]] inline void inline_ptx(std::source_location where = std::source_location::current()) {
  running_block()->fail([&] {
    return fatal_error(cudaErrorNotSupported,
                       "the simulator can't run the inline PTX at " + text(where) + ",");
  });
}

}  // namespace devarray::simulator
