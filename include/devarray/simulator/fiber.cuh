#pragma once

#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>

#include <cstddef>
#include <functional>
#include <utility>

// Weak, so that they are null in a build without AddressSanitizer.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" [[gnu::weak]] void __sanitizer_start_switch_fiber(void**, const void*, std::size_t);
extern "C" [[gnu::weak]] void __sanitizer_finish_switch_fiber(void*, const void**, std::size_t*);
// NOLINTEND(bugprone-reserved-identifier)

namespace devarray::simulator {

/// A stack that runs `loop`, which never returns. Fibers are reused and never destroyed: unwinding
/// one that waits inside a `noexcept` function would end the program.
class fiber {
 public:
  explicit fiber(std::function<void(fiber&)> loop) {
    boost::context::protected_fixedsize_stack allocator(stack_bytes);
    const auto memory = allocator.allocate();
    own_ = {static_cast<char*>(memory.sp) - memory.size, memory.size};
    self_ = boost::context::fiber(
        std::allocator_arg, boost::context::preallocated(memory.sp, memory.size, memory), allocator,
        [this, loop = std::move(loop)](boost::context::fiber&& caller) {
          caller_ = std::move(caller);
          finish_switch(nullptr, &callers_);
          loop(*this);
          return std::move(caller_);
        });
  }

  /// Runs the fiber until it suspends.
  void resume() { switch_to(self_, own_, nullptr); }

  /// Called on the fiber: returns to whoever resumed it.
  void suspend() { switch_to(caller_, callers_, &callers_); }

  [[nodiscard]] bool on_stack(const void* address) const {
    return std::less_equal<const void*>()(own_.bottom, address) &&
           std::less<const void*>()(address, static_cast<const char*>(own_.bottom) + own_.size);
  }

 private:
  // CUDA's limit on a thread's local memory is 512 KiB. Untouched pages cost nothing.
  static constexpr std::size_t stack_bytes = std::size_t{1} << 20;

  struct stack {
    const void* bottom = nullptr;
    std::size_t size = 0;
  };

  static void switch_to(boost::context::fiber& target, const stack& targets, stack* origin) {
    void* fake_stack = nullptr;
    if (__sanitizer_start_switch_fiber != nullptr) {
      __sanitizer_start_switch_fiber(&fake_stack, targets.bottom, targets.size);
    }
    target = std::move(target).resume();
    finish_switch(fake_stack, origin);
  }

  static void finish_switch(void* fake_stack, stack* origin) {
    if (__sanitizer_finish_switch_fiber == nullptr) return;
    stack left;
    __sanitizer_finish_switch_fiber(fake_stack, &left.bottom, &left.size);
    if (origin != nullptr) *origin = left;
  }

  stack own_;
  stack callers_;
  boost::context::fiber self_;
  boost::context::fiber caller_;
};

}  // namespace devarray::simulator
