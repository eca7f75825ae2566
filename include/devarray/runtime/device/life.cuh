// `cudaDeviceReset()` destroys a device's streams, events, graphs and all memory but its pools',
// and to pass one of them to CUDA afterwards is undefined. So each is held with the life it was
// made in.
#pragma once

#include <devarray/runtime/device/device.cuh>

#include <unistd.h>

#include <cstdlib>
#include <memory>

namespace devarray::inline DEVARRAY_ABI::detail {

/// Lets this thread make the calls that would otherwise spoil a capture.
class relaxed_capture_mode {
 public:
  relaxed_capture_mode() noexcept { succeeded(cudaThreadExchangeStreamCaptureMode(&mode_)); }
  relaxed_capture_mode(const relaxed_capture_mode&) = delete;
  relaxed_capture_mode& operator=(const relaxed_capture_mode&) = delete;
  ~relaxed_capture_mode() { succeeded(cudaThreadExchangeStreamCaptureMode(&mode_)); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

/// A device, from one reset to the next. CUDA gives no notice of a reset, but forgets a page that
/// was registered with it. The page is never freed, so nobody else can register it anew.
class device_life {
 public:
  DEVARRAY_ONE_PER_PROCESS static const device_life& current(const call_site& where = {}) {
    const int id = current_device_id(where);
    static std::mutex mutex;
    static auto* const latest = new const device_life*[std::size_t(device_count())]();
    const std::lock_guard lock(mutex);
    const device_life*& life = latest[id];
    if (life == nullptr || life->is_over()) life = new device_life(life);
    return *life;
  }

  [[nodiscard]] bool is_over() const noexcept {
    return is_watched_ && page_has_type(cudaMemoryTypeUnregistered);
  }

  void require(const char* what, const call_site& where) const {
    if (is_over()) throw error(concat(what, " was destroyed by cudaDeviceReset()"), where);
  }

 private:
  explicit device_life(const device_life* previous) : previous_(previous) {
    const auto bytes = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    page_ = std::aligned_alloc(bytes, bytes);
    const relaxed_capture_mode relaxed;
    is_watched_ = succeeded(cudaHostRegister(page_, bytes, cudaHostRegisterPortable)) &&
                  page_has_type(cudaMemoryTypeHost);
  }

  [[nodiscard]] bool page_has_type(cudaMemoryType type) const noexcept {
    cudaPointerAttributes found{};
    return succeeded(cudaPointerGetAttributes(&found, page_)) && found.type == type;
  }

  [[maybe_unused]] const device_life* previous_;  // Or a leak checker would report it.
  void* page_;
  bool is_watched_;
};

template <class T>
struct device_deleter {
  void operator()(T* handle) const noexcept {
    if (!life->is_over()) succeeded(destroy(handle));
  }

  cudaError_t (*destroy)(T*) = nullptr;
  const device_life* life = nullptr;
};

/// Owns something that a reset would destroy.
template <class T>
using device_owned = std::unique_ptr<T, device_deleter<T>>;

/// `handle` must be of the current device.
template <class T>
device_owned<T> own(T* handle, cudaError_t (*destroy)(T*)) {
  return {handle, {destroy, &device_life::current()}};
}

template <class T>
bool is_alive(const device_owned<T>& handle) noexcept {
  return handle && !handle.get_deleter().life->is_over();
}

/// Throws if it has been moved from, or reset.
template <class T>
T* usable(const device_owned<T>& handle, const char* what, const call_site& where) {
  if (!handle) throw error(concat(what, " has been moved from"), where);
  handle.get_deleter().life->require(what, where);
  return handle.get();
}

/// The current device's `State`, which is made anew after a reset, and never destroyed.
template <std::default_initializable State>
State& device_state(const call_site& where) {
  struct entry {
    const device_life* life;
    entry* next;
    State state{};
  };
  const device_life* const life = &device_life::current(where);
  static std::mutex mutex;
  static entry* newest = nullptr;
  const std::lock_guard lock(mutex);
  for (entry* known = newest; known != nullptr; known = known->next) {
    if (known->life == life) return known->state;
  }
  newest = new entry{life, newest};
  return newest->state;
}

}  // namespace devarray::inline DEVARRAY_ABI::detail
