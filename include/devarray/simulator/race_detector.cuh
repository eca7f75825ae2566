// Tells ThreadSanitizer that each fiber is a thread, and what orders them. In other builds its
// functions are null, and these do nothing.
#pragma once

extern "C" {
[[gnu::weak]] void* __tsan_get_current_fiber();
[[gnu::weak]] void* __tsan_create_fiber(unsigned);
[[gnu::weak]] void __tsan_switch_to_fiber(void*, unsigned);
[[gnu::weak]] void __tsan_acquire(void*);
[[gnu::weak]] void __tsan_release(void*);
[[gnu::weak]] void AnnotateIgnoreReadsBegin(const char*, int);
[[gnu::weak]] void AnnotateIgnoreReadsEnd(const char*, int);
}

namespace devarray::simulator::race_detector {

[[gnu::always_inline]] inline bool is_on() { return __tsan_create_fiber != nullptr; }

inline void* current_thread() { return is_on() ? __tsan_get_current_fiber() : nullptr; }
inline void* new_thread() { return is_on() ? __tsan_create_fiber(0) : nullptr; }

/// A switch orders nothing: on a GPU the two would run at once.
[[gnu::always_inline]] inline void switch_to(void* thread) {
  constexpr unsigned without_sync = 1;
  if (is_on()) __tsan_switch_to_fiber(thread, without_sync);
}

/// What comes before a `release` comes before what follows a later `acquire` of the same token.
inline void release(char& token) {
  if (is_on()) __tsan_release(&token);
}

inline void acquire(char& token) {
  if (is_on()) __tsan_acquire(&token);
}

/// The scheduler's own reads and writes, which every fiber makes, are no races.
[[gnu::always_inline]] inline void pause() {
  if (is_on()) AnnotateIgnoreReadsBegin(__FILE__, __LINE__);
}

[[gnu::always_inline]] inline void resume() {
  if (is_on()) AnnotateIgnoreReadsEnd(__FILE__, __LINE__);
}

}  // namespace devarray::simulator::race_detector
