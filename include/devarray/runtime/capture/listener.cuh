// How a capture learns about the arrays that its function touches.
#pragma once

#include <devarray/runtime/capture/foreign.cuh>
#include <devarray/runtime/memory/storage.cuh>
#include <devarray/runtime/order/thread_state.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// Abstract, so that only a program that captures compiles the bookkeeping, in `recorder`.
class capture_listener {
 public:
  virtual void add(const std::shared_ptr<storage>& owner, const footprint& what) = 0;
  virtual void note_new(const storage* made) = 0;
  virtual void note_rebound(const storage* either) = 0;

  /// Takes a storage whose last handle went. Freeing would break the capture, so it waits.
  virtual void keep(storage* dead) = 0;

  std::shared_ptr<timeline> line;  ///< The stream that is being captured.

 protected:
  ~capture_listener() = default;
};

/// A handle is being pointed from one storage to another.
inline void note_rebinding(const storage* from, const storage* to) noexcept {
  capture_listener* const capture = this_thread().capture;
  if (capture == nullptr) return;
  capture->note_rebound(from);
  capture->note_rebound(to);
}

inline void destroy_storage(storage* dead) {
  if (capture_listener* capture = this_thread().capture) return capture->keep(dead);
  if (in_foreign_capture() || dead->uses().has_captured_user())
    return orphans::adopt(new orphans::entry{{dead, destroy_storage}});
  delete dead;
}

/// Every storage is made here, so that a capture neither records its allocation nor sees its free.
template <std::derived_from<storage> Storage, class... Args>
std::shared_ptr<storage> make_storage(Args&&... arguments) {
  capture_listener* const capture = this_thread().capture;
  const outside_capture outside;
  if (!this_thread().capture_is_paused) orphans::free();
  std::shared_ptr<storage> made(new Storage(std::forward<Args>(arguments)...), destroy_storage);
  if (capture != nullptr) capture->note_new(made.get());
  return made;
}

}  // namespace devarray::inline DEVARRAY_ABI::detail
