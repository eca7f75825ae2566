#pragma once

#include <devarray/simulator/race_detector.cuh>

#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>

#include <cstddef>
#include <functional>
#include <memory>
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
/// one that waits inside a `noexcept` function would end the program.
class fiber {
 public:
  explicit fiber(std::function<void(fiber&)> loop)
      : loop_(std::move(loop)), memory_(allocator_.allocate()) {
    own_ = {static_cast<char*>(memory_.sp) - memory_.size, memory_.size, nullptr};
    restart();
  }

  /// Forgets what is on the stack, with no unwinding, as when a GPU's thread exits.
  void restart() {
    if (__asan_unpoison_memory_region != nullptr)
      __asan_unpoison_memory_region(own_.bottom, own_.size);
    own_.thread = race_detector::new_thread();
    std::construct_at(&self_, std::allocator_arg,
                      boost::context::preallocated(memory_.sp, memory_.size, memory_), allocator_,
                      [this](boost::context::fiber&& caller) {
                        race_detector::pause();
                        std::construct_at(&caller_, std::move(caller));
                        finish_switch(nullptr, &callers_);
                        loop_(*this);
                        return std::move(caller_);
                      });
  }

  /// Runs the fiber until it suspends.
  void resume() {
    callers_.thread = race_detector::current_thread();
    switch_to(self_, own_, nullptr);
  }

  /// Called on the fiber: returns to whoever resumed it.
  void suspend() { switch_to(caller_, callers_, &callers_); }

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

  /// What the sanitizers need to know of one side of a switch.
  struct side {
    const void* bottom = nullptr;
    std::size_t size = 0;
    void* thread = nullptr;
  };

  static void switch_to(boost::context::fiber& target, const side& targets, side* origin) {
    void* fake_stack = nullptr;
    boost::context::fiber next = std::move(target);
    if (__sanitizer_start_switch_fiber != nullptr) {
      __sanitizer_start_switch_fiber(&fake_stack, targets.bottom, targets.size);
    }
    race_detector::switch_to(targets.thread);
    target = std::move(next).resume();
    finish_switch(fake_stack, origin);
  }

  static void finish_switch(void* fake_stack, side* origin) {
    if (__sanitizer_finish_switch_fiber == nullptr) return;
    __sanitizer_finish_switch_fiber(fake_stack, origin != nullptr ? &origin->bottom : nullptr,
                                    origin != nullptr ? &origin->size : nullptr);
  }

  std::function<void(fiber&)> loop_;
  boost::context::protected_fixedsize_stack allocator_{stack_bytes};
  boost::context::stack_context memory_;
  side own_;
  side callers_;
  boost::context::fiber self_;
  boost::context::fiber caller_;
};

}  // namespace devarray::simulator
