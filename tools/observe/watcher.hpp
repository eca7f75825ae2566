// What --check and --profile have in common: they are told of each access that a kernel makes.
#pragma once

#include <devarray/simulator/observer.cuh>

#include <string>

namespace devarray::tools {

using simulator::byte_range;

[[nodiscard]] inline bool contains(byte_range range, const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) -
             reinterpret_cast<std::uintptr_t>(range.data()) <
         range.size();
}

enum class access_style : std::uint8_t { plain, is_volatile, atomic };

struct access {
  const std::byte* address;
  std::size_t bytes;
  const void* code;  ///< Where the instrumentation returns to.
  bool writes;
  access_style style = access_style::plain;
};

class watcher : public simulator::observer {
 public:
  /// The thread's own variables, the built-in ones and the kernel's arguments are of no interest.
  [[nodiscard]] bool is_private(const void* address) const {
    return contains(stack_, address) || contains(grid_.built_ins, address) ||
           contains(grid_.arguments, address);
  }

  /// Comes just before the access.
  virtual void on_access(const access& made) = 0;
  virtual void on_misaligned(const void* /*address*/, const char* /*type*/,
                             std::size_t /*alignment*/) {}

  /// The thread's last access is done, and the simulator takes over.
  virtual void on_pause() {}

  /// Prints the summary. Returns whether the program may still succeed.
  virtual bool on_exit() = 0;

 protected:
  simulator::observed_grid grid_{};
  byte_range stack_;
};

/// Each of the two libraries defines it. It is never destroyed.
watcher* make_watcher();

}  // namespace devarray::tools
