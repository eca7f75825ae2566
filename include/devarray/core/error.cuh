#pragma once

#include <devarray/core/advice.cuh>
#include <devarray/core/text.cuh>

#include <stdexcept>
#include <string>

namespace devarray::inline DEVARRAY_ABI {

/// The base of everything devarray throws.
class DEVARRAY_ONE_PER_PROCESS error : public std::runtime_error {
 public:
  /// Appends the file and line of `where`, if it has any.
  explicit error(const std::string& message, const std::source_location& where = {})
      : std::runtime_error(where.line() == 0 ? message
                                             : detail::concat(message, " (at ", where, ")")) {}
};

/// Shapes that don't match, or that no array can have.
class DEVARRAY_ONE_PER_PROCESS shape_error : public error {
 public:
  using error::error;
};

/// An index out of range, on the host or, in a checked build, in a kernel.
class DEVARRAY_ONE_PER_PROCESS index_error : public error {
 public:
  using error::error;
};

/// A configuration or an argument that the kernel can't be run with.
class DEVARRAY_ONE_PER_PROCESS launch_error : public error {
 public:
  using error::error;
};

/// A file that can't be read or written.
class DEVARRAY_ONE_PER_PROCESS io_error : public error {
 public:
  using error::error;
};

/// A failure reported by the CUDA runtime.
class DEVARRAY_ONE_PER_PROCESS cuda_error : public error {
 public:
  cuda_error(cudaError_t code, std::string_view action, const std::source_location& where = {})
      : error(detail::concat(action, " failed: ", cudaGetErrorString(code), " [",
                             cudaGetErrorName(code), "]", detail::advice(code)),
              where),
        code_(code) {}

  [[nodiscard]] cudaError_t code() const noexcept { return code_; }

 private:
  cudaError_t code_;
};

/// An allocation that the device can't satisfy. Sizes are in bytes.
class DEVARRAY_ONE_PER_PROCESS out_of_memory : public error {
 public:
  out_of_memory(std::size_t asked, std::size_t free, std::size_t total,
                const std::source_location& where = {}, const char* kind = "device")
      : error(detail::concat("out of ", kind, " memory: asked for ", detail::bytes_text(asked),
                             ", with ", detail::bytes_text(free), " free of ",
                             detail::bytes_text(total)),
              where),
        asked_(asked),
        free_(free),
        total_(total) {}

  [[nodiscard]] std::size_t asked() const noexcept { return asked_; }
  [[nodiscard]] std::size_t free() const noexcept { return free_; }
  [[nodiscard]] std::size_t total() const noexcept { return total_; }

 private:
  std::size_t asked_;
  std::size_t free_;
  std::size_t total_;
};

namespace detail {

/// Whether a CUDA call worked. A failure is cleared, so that it doesn't surface in the user's next
/// `cudaGetLastError()`.
inline bool succeeded(cudaError_t status) noexcept {
  if (status != cudaSuccess) cudaGetLastError();
#if defined(DEVARRAY_SIMULATOR)
  if (simulator::is_pending_failure(status)) return true;
#endif
  return status == cudaSuccess;
}

inline void check(cudaError_t status, const char* action, const call_site& where = {}) {
  if (!succeeded(status)) throw cuda_error(status, action, where);
}

}  // namespace detail
}  // namespace devarray::inline DEVARRAY_ABI
