// The owners of the memory behind arrays. Every handle and slice shares one.
#pragma once

#include <devarray/runtime/context.cuh>

#include <cstddef>
#include <memory>
#include <utility>

namespace devarray::inline DEVARRAY_ABI::detail {

class storage {
 public:
  storage(const storage&) = delete;
  storage& operator=(const storage&) = delete;
  virtual ~storage() = default;

  [[nodiscard]] void* data() const noexcept { return data_; }
  [[nodiscard]] device_context& context() const noexcept { return *context_; }

 protected:
  storage(device_context& context, void* data) : context_(&context), data_(data) {}

 private:
  device_context* context_;
  void* data_;
};

class pool_storage final : public storage {
 public:
  pool_storage(device_context& context, std::size_t bytes, const call_site& where)
      : storage(context,
                bytes == 0 ? nullptr : context.pool.allocate(bytes, cudaStreamLegacy, where)) {}

  ~pool_storage() override {
    if (data() == nullptr) return;
    try {
      const device_scope scope(context().id);
      check(cudaFreeAsync(data(), cudaStreamLegacy), "freeing");
    } catch (const error&) {  // NOLINT(bugprone-empty-catch): the memory went with the context.
    }
  }
};

/// Foreign memory, handed to `Deleter` once the work queued on it is done.
template <class T, class Deleter>
class adopted_storage final : public storage {
 public:
  adopted_storage(device_context& context, T* data, Deleter deleter)
      : storage(context, const_cast<std::remove_const_t<T>*>(data)), deleter_(std::move(deleter)) {}

  ~adopted_storage() override {
    succeeded(cudaStreamSynchronize(cudaStreamLegacy));
    deleter_(static_cast<T*>(data()));
  }

 private:
  Deleter deleter_;
};

/// Foreign memory that stays its owner's.
class borrowed_storage final : public storage {
 public:
  borrowed_storage(device_context& context, const void* data)
      : storage(context, const_cast<void*>(data)) {}
};

/// The addresses from `begin` up to, but not including, `end`.
struct byte_span {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;

  [[nodiscard]] bool empty() const noexcept { return begin == end; }
  [[nodiscard]] bool overlaps(const byte_span& other) const noexcept {
    return begin < other.end && other.begin < end;
  }
};

/// The part of a storage that an array reaches. It lives no longer than that array.
struct region {
  const std::shared_ptr<storage>* owner = nullptr;
  byte_span span;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail
