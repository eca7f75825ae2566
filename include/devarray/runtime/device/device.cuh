#pragma once

#include <devarray/core/error.cuh>

#include <compare>
#include <iosfwd>
#include <mutex>
#include <string>
#include <vector>

namespace devarray::inline DEVARRAY_ABI {

/// A compute capability. It compares in the natural order and prints as "9.0".
struct capability {
  int major = 0;
  int minor = 0;

  friend auto operator<=>(const capability&, const capability&) = default;

  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& os,
                                                      const capability& value) {
    return os << detail::concat(value.major, ".", value.minor);
  }
};

struct device_info {
  int id = 0;
  std::string name;
  capability compute_capability;
  int multiprocessors = 0;
  std::size_t total_memory = 0;  ///< In bytes.
};

namespace detail {

inline int device_count() noexcept {
  int count = 0;
  return succeeded(cudaGetDeviceCount(&count)) ? count : 0;
}

inline int current_device_id(const call_site& where = {}) {
  int id = 0;
  check(cudaGetDevice(&id), "finding the current device", where);
  return id;
}

/// Asks the driver once for each device, since that is slow beside a launch.
inline device_info describe_device(int id) {
  static std::mutex mutex;
  static auto& known = *new std::vector<device_info>(static_cast<std::size_t>(device_count()));
  const std::lock_guard lock(mutex);
  device_info& info = known[static_cast<std::size_t>(id)];
  if (info.multiprocessors > 0) return info;

  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, id), "reading the device's properties");
  return info = {.id = id,
                 .name = properties.name,
                 .compute_capability = {properties.major, properties.minor},
                 .multiprocessors = properties.multiProcessorCount,
                 .total_memory = properties.totalGlobalMem};
}

}  // namespace detail

/// Whether there is a device to run on.
inline bool is_available() noexcept { return detail::device_count() > 0; }

/// Every visible device; none on a machine with no GPU or no driver.
inline std::vector<device_info> devices() {
  std::vector<device_info> all(static_cast<std::size_t>(detail::device_count()));
  for (int id = 0; auto& device : all) device = detail::describe_device(id++);
  return all;
}

/// The device that this thread's calls use. Throws `cuda_error` if there is none.
inline device_info current_device(const detail::call_site& where = detail::call_site::current()) {
  return detail::describe_device(detail::current_device_id(where));
}

/// Makes a device current on this thread until the end of the scope.
class device_scope {
 public:
  explicit device_scope(int id, const detail::call_site& where = detail::call_site::current())
      : previous_(detail::current_device_id(where)), switched_(id != previous_) {
    if (!switched_) return;
    if (const cudaError_t status = cudaSetDevice(id); !detail::succeeded(status)) {
      throw cuda_error(
          status, detail::concat("selecting device ", id, " of ", detail::device_count()), where);
    }
  }

  device_scope(const device_scope&) = delete;
  device_scope& operator=(const device_scope&) = delete;

  ~device_scope() {
    if (switched_) detail::succeeded(cudaSetDevice(previous_));
  }

 private:
  int previous_;
  bool switched_;
};

}  // namespace devarray::inline DEVARRAY_ABI
