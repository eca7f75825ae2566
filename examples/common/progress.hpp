#pragma once

#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <functional>

namespace examples {

/// Told the share of the work that is done, from 0 to 1. It may be empty.
using progress_fn = std::function<void(double)>;

/// Shows a long run's progress on one line of stderr, and clears it at the end.
class progress_line {
 public:
  progress_line() = default;
  progress_line(const progress_line&) = delete;
  progress_line& operator=(const progress_line&) = delete;
  ~progress_line() {
    if (shown_) std::fputs("\r\x1b[K", stderr);
  }

  /// Empty unless stderr is a terminal, so that no run waits for a display that nobody sees.
  progress_fn reporter() {
    if (isatty(STDERR_FILENO) == 0) return {};
    return [this](double done) { show(done); };
  }

 private:
  using clock = std::chrono::steady_clock;

  void show(double done) {
    const clock::time_point now = clock::now();
    if (now < next_ || done <= 0) return;
    const double seconds = std::chrono::duration<double>(now - start_).count();
    std::fprintf(stderr, "\r%3.0f%%, about %.0f s to go\x1b[K", 100 * done,
                 seconds * (1 - done) / done);
    next_ = now + std::chrono::milliseconds(200);
    shown_ = true;
  }

  clock::time_point start_ = clock::now();
  clock::time_point next_ = start_ + std::chrono::seconds(1);
  bool shown_ = false;
};

}  // namespace examples
