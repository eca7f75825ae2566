// The functions that code compiled with -fsanitize=thread,alignment calls, in place of the
// sanitizers' own; and those of the C library that the linker sends here with --wrap.
#include "watcher.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

using devarray::tools::access_style;

namespace {

devarray::tools::watcher* the_watcher = nullptr;
[[gnu::tls_model("initial-exec")]] thread_local bool in_kernel = false;

/// Calls `use(watcher)` in a kernel. What the watcher does is none of the kernel's doing.
template <std::invocable<devarray::tools::watcher&> Use>
[[gnu::always_inline]] inline void tell(const Use& use) {
  if (!in_kernel) return;
  in_kernel = false;
  use(*the_watcher);
  in_kernel = true;
}

[[gnu::always_inline]] inline void note(const volatile void* address, std::size_t bytes,
                                        bool writes, access_style style = access_style::plain) {
  const auto* const first = static_cast<const std::byte*>(const_cast<const void*>(address));
  if (!in_kernel || bytes == 0 || the_watcher->is_private(first)) return;
  const void* const code = __builtin_return_address(0);
  tell([&](auto& watcher) { watcher.on_access({first, bytes, code, writes, style}); });
}

[[gnu::always_inline]] inline void note_atomic(const volatile void* address, std::size_t bytes,
                                               bool writes, int order) {
  if (writes && order >= __ATOMIC_RELEASE) tell([](auto& watcher) { watcher.fence(); });
  note(address, bytes, writes, access_style::atomic);
}

void* note_allocation(void* memory, std::size_t bytes) {
  if (memory == nullptr) return nullptr;
  tell([&](auto& watcher) {
    watcher.begin_life({static_cast<std::byte*>(memory), bytes},
                       devarray::simulator::memory_kind::device, true);
  });
  return memory;
}

void* note_release(void* memory) {
  tell([&](auto& watcher) { watcher.end_life(memory); });
  return memory;
}

void finish(int status, void* /*unused*/) {
  std::fflush(nullptr);
  if (!the_watcher->on_exit() && status == 0) _exit(1);
}

/// As UndefinedBehaviorSanitizer lays it out.
struct type_mismatch {
  struct type_name {
    std::uint32_t kind;
    char text[1];
  };
  const char* file;
  std::uint32_t line;
  std::uint32_t column;
  const type_name* type;
  unsigned char alignment_bits;
};

}  // namespace

#pragma GCC visibility push(default)

extern "C" {

devarray::simulator::observer* devarray_sim_observer() { return the_watcher; }

void devarray_sim_watch(bool is_kernel) {
  tell([](auto& watcher) { watcher.on_pause(); });
  in_kernel = is_kernel;
}

/// Each instrumented file calls it, before any other constructor runs.
void __tsan_init() {
  if (the_watcher != nullptr) return;
  the_watcher = devarray::tools::make_watcher();
  on_exit(finish, nullptr);
}

void __ubsan_handle_type_mismatch_v1(const type_mismatch* what, const void* address) {
  if (address == nullptr) return;
  tell([&](auto& watcher) {
    watcher.on_misaligned(address, what->type->text, std::size_t{1} << what->alignment_bits);
  });
}

void __ubsan_handle_alignment_assumption() {}
void __tsan_vptr_read(void**) {}
void __tsan_vptr_update(void**, void*) {}
void __tsan_ignore_thread_begin() {}
void __tsan_ignore_thread_end() {}
void __tsan_func_entry(void*) {}
void __tsan_func_exit() {}

// Loads and stores

#define DEVARRAY_ACCESSES(prefix, bytes, style)       \
  void __tsan_##prefix##read##bytes(void* address) {  \
    note(address, bytes, false, access_style::style); \
  }                                                   \
  void __tsan_##prefix##write##bytes(void* address) { \
    note(address, bytes, true, access_style::style);  \
  }
#define DEVARRAY_SIZE(bytes)                       \
  DEVARRAY_ACCESSES(, bytes, plain)                \
  DEVARRAY_ACCESSES(unaligned_, bytes, plain)      \
  DEVARRAY_ACCESSES(volatile_, bytes, is_volatile) \
  DEVARRAY_ACCESSES(unaligned_volatile_, bytes, is_volatile)
DEVARRAY_SIZE(1)
DEVARRAY_SIZE(2)
DEVARRAY_SIZE(4)
DEVARRAY_SIZE(8)
DEVARRAY_SIZE(16)

void __tsan_read_range(void* address, std::size_t bytes) { note(address, bytes, false); }
void __tsan_write_range(void* address, std::size_t bytes) { note(address, bytes, true); }

// Atomics. The host's code comes here too, so they are done for real.

#define DEVARRAY_UPDATE(bits, name, builtin)                                               \
  std::uint##bits##_t __tsan_atomic##bits##_##name(volatile std::uint##bits##_t* address,  \
                                                   std::uint##bits##_t value, int order) { \
    note_atomic(address, sizeof value, true, order);                                       \
    return builtin(address, value, __ATOMIC_SEQ_CST);                                      \
  }
#define DEVARRAY_COMPARE(bits, name)                                                             \
  int __tsan_atomic##bits##_compare_exchange_##name(volatile std::uint##bits##_t* address,       \
                                                    std::uint##bits##_t* expected,               \
                                                    std::uint##bits##_t value, int order, int) { \
    note_atomic(address, sizeof value, true, order);                                             \
    return __atomic_compare_exchange_n(address, expected, value, false, __ATOMIC_SEQ_CST,        \
                                       __ATOMIC_SEQ_CST);                                        \
  }
#define DEVARRAY_ATOMICS(bits)                                                                \
  DEVARRAY_UPDATE(bits, exchange, __atomic_exchange_n)                                        \
  DEVARRAY_UPDATE(bits, fetch_add, __atomic_fetch_add)                                        \
  DEVARRAY_UPDATE(bits, fetch_sub, __atomic_fetch_sub)                                        \
  DEVARRAY_UPDATE(bits, fetch_and, __atomic_fetch_and)                                        \
  DEVARRAY_UPDATE(bits, fetch_or, __atomic_fetch_or)                                          \
  DEVARRAY_UPDATE(bits, fetch_xor, __atomic_fetch_xor)                                        \
  DEVARRAY_UPDATE(bits, fetch_nand, __atomic_fetch_nand)                                      \
  DEVARRAY_COMPARE(bits, strong)                                                              \
  DEVARRAY_COMPARE(bits, weak)                                                                \
  std::uint##bits##_t __tsan_atomic##bits##_compare_exchange_val(                             \
      volatile std::uint##bits##_t* address, std::uint##bits##_t expected,                    \
      std::uint##bits##_t value, int order, int) {                                            \
    note_atomic(address, sizeof value, true, order);                                          \
    return __sync_val_compare_and_swap(address, expected, value);                             \
  }                                                                                           \
  std::uint##bits##_t __tsan_atomic##bits##_load(const volatile std::uint##bits##_t* address, \
                                                 int order) {                                 \
    note_atomic(address, sizeof *address, false, order);                                      \
    return __atomic_load_n(address, __ATOMIC_SEQ_CST);                                        \
  }                                                                                           \
  void __tsan_atomic##bits##_store(volatile std::uint##bits##_t* address,                     \
                                   std::uint##bits##_t value, int order) {                    \
    note_atomic(address, sizeof value, true, order);                                          \
    __atomic_store_n(address, value, __ATOMIC_SEQ_CST);                                       \
  }
DEVARRAY_ATOMICS(8)
DEVARRAY_ATOMICS(16)
DEVARRAY_ATOMICS(32)
DEVARRAY_ATOMICS(64)

void __tsan_atomic_signal_fence(int) {}

void __tsan_atomic_thread_fence(int) {
  tell([](auto& watcher) { watcher.fence(); });
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

// Copies. clang calls the __tsan_ names, and g++ the C library's.

void* __real_memmove(void*, const void*, std::size_t);
void* __real_memset(void*, int, std::size_t);

#define DEVARRAY_COPY(name)                                   \
  void* name(void* to, const void* from, std::size_t bytes) { \
    note(from, bytes, false);                                 \
    note(to, bytes, true);                                    \
    return __real_memmove(to, from, bytes);                   \
  }
#define DEVARRAY_FILL(name)                            \
  void* name(void* to, int value, std::size_t bytes) { \
    note(to, bytes, true);                             \
    return __real_memset(to, value, bytes);            \
  }
DEVARRAY_COPY(__tsan_memcpy)
DEVARRAY_COPY(__tsan_memmove)
DEVARRAY_COPY(__wrap_memcpy)
DEVARRAY_COPY(__wrap_memmove)
DEVARRAY_FILL(__tsan_memset)
DEVARRAY_FILL(__wrap_memset)

// A kernel's malloc, new and new[] give device memory.

#define DEVARRAY_ALLOCATOR(name)    \
  void* __real_##name(std::size_t); \
  void* __wrap_##name(std::size_t bytes) { return note_allocation(__real_##name(bytes), bytes); }
#define DEVARRAY_RELEASER(name)                         \
  void __real_##name(void*, std::size_t);               \
  void __wrap_##name(void* memory, std::size_t bytes) { \
    __real_##name(note_release(memory), bytes);         \
  }
#define DEVARRAY_UNSIZED_RELEASER(name) \
  void __real_##name(void*);            \
  void __wrap_##name(void* memory) { __real_##name(note_release(memory)); }
DEVARRAY_ALLOCATOR(malloc)
DEVARRAY_ALLOCATOR(_Znwm)
DEVARRAY_ALLOCATOR(_Znam)
DEVARRAY_UNSIZED_RELEASER(free)
DEVARRAY_UNSIZED_RELEASER(_ZdlPv)
DEVARRAY_UNSIZED_RELEASER(_ZdaPv)
DEVARRAY_RELEASER(_ZdlPvm)
DEVARRAY_RELEASER(_ZdaPvm)

}  // extern "C"

#pragma GCC visibility pop
