#pragma once

#include <devarray/simulator/observer.cuh>
#include <devarray/simulator/race_detector.cuh>

#include <boost/context/detail/fcontext.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>

#include <cstddef>
#include <functional>
#include <utility>

// Weak, so that they are null in a build without AddressSanitizer.
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void**, const void*, std::size_t);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void*, const void**, std::size_t*);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void*, std::size_t);
[[gnu::weak]] void* __asan_get_current_fake_stack();
[[gnu::weak]] void* __asan_addr_is_in_fake_stack(void*, void*, void**, void**);
}

namespace devarray::simulator {

/// A stack that runs `loop`, which never returns. A fiber is reused and never destroyed: unwinding
/// one that waits inside a `noexcept` function would end the program. It switches with Boost's
/// assembly alone, since the sanitizers would see the class around that halfway between two stacks.
class fiber {
 public:
  explicit fiber(std::function<void(fiber&)> loop)
      : loop_(std::move(loop)), memory_(allocator_.allocate()) {
    own_ = {static_cast<char*>(memory_.sp) - memory_.size, memory_.size};
    restart();
  }

  /// Forgets what is on the stack, with no unwinding, as when a GPU's thread exits.
  void restart() {
    if (__asan_unpoison_memory_region != nullptr)
      __asan_unpoison_memory_region(own_.bottom, own_.size);
    own_.thread = race_detector::new_thread();
    own_.context = boost::context::detail::make_fcontext(memory_.sp, memory_.size, enter);
  }

  /// Runs the fiber until it suspends.
  void resume() {
    callers_.thread = race_detector::current_thread();
    switch_to(own_);
  }

  /// Called on the fiber: returns to whoever resumed it.
  void suspend() { switch_to(callers_); }

  [[nodiscard]] byte_range stack() const {
    return {static_cast<const std::byte*>(own_.bottom), own_.size};
  }

  /// Called on the fiber. AddressSanitizer may keep its variables on a second stack.
  [[nodiscard]] bool on_stack(const void* address) const {
    if (__asan_get_current_fake_stack != nullptr &&
        __asan_addr_is_in_fake_stack(__asan_get_current_fake_stack(), const_cast<void*>(address),
                                     nullptr, nullptr) != nullptr) {
      return true;
    }
    return std::less_equal<>()(own_.bottom, address) && std::less<>()(address, memory_.sp);
  }

 private:
  // CUDA's limit on a thread's local memory is 512 KiB. Untouched pages cost nothing.
  static constexpr std::size_t stack_bytes = std::size_t{1} << 20;

  /// One side of a switch: where it goes on, and what the sanitizers need to know of it.
  struct side {
    const void* bottom = nullptr;
    std::size_t size = 0;
    void* thread = nullptr;
    boost::context::detail::fcontext_t context = nullptr;
  };

  [[gnu::no_sanitize("thread")]] static void enter(boost::context::detail::transfer_t from) {
    race_detector::pause();
    auto& self = *static_cast<fiber*>(from.data);
    arrive(nullptr, self.callers_, from.fctx);
    self.loop_(self);
  }

  [[gnu::always_inline]] void switch_to(side& other) {
    void* fake_stack = nullptr;
    const auto target = other.context;
    if (__sanitizer_start_switch_fiber != nullptr) {
      __sanitizer_start_switch_fiber(&fake_stack, other.bottom, other.size);
    }
    race_detector::switch_to(other.thread);
    const auto left = boost::context::detail::jump_fcontext(target, this).fctx;
    arrive(fake_stack, other, left);
  }

  [[gnu::always_inline]] static void arrive(void* fake_stack, side& from,
                                            boost::context::detail::fcontext_t left) {
    if (__sanitizer_finish_switch_fiber != nullptr) {
      __sanitizer_finish_switch_fiber(fake_stack, &from.bottom, &from.size);
    }
    from.context = left;
  }

  std::function<void(fiber&)> loop_;
  boost::context::protected_fixedsize_stack allocator_{stack_bytes};
  boost::context::stack_context memory_;
  side own_;
  side callers_;
};

}  // namespace devarray::simulator
