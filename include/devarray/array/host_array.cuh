#pragma once

#include <devarray/array/host_range.cuh>

#include <sys/mman.h>

#include <cstdlib>
#include <memory>
#include <new>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

/// Large blocks ask for huge pages: faulting in small ones takes longer than a download does.
inline void* allocate_host(std::size_t bytes, std::size_t alignment) {
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  const bool large = bytes >= 2 * huge_page;
  void* memory = nullptr;
  if (posix_memalign(&memory, std::max(alignment, large ? huge_page : sizeof(void*)),
                     std::max<std::size_t>(bytes, 1)) != 0) {
    throw std::bad_alloc();
  }
  if (large) madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

}  // namespace detail

/// A shaped, contiguous range in host memory. It starts uninitialised, and is move-only.
template <detail::element T, int N = 1>
class host_array : public detail::host_elements<host_array<T, N>, T, N> {
 public:
  host_array() = default;

  explicit host_array(const devarray::shape<N>& extents,
                      const detail::call_site& where = detail::call_site::current())
      : data_(static_cast<T*>(
            detail::allocate_host(detail::checked_bytes(extents, sizeof(T), where), alignof(T)))),
        shape_(extents) {}

  template <detail::integer Int>
    requires(N == 1)
  explicit host_array(const Int (&size)[1]) : host_array(devarray::shape<1>(size[0])) {}

  host_array(host_array&& other) noexcept
      : data_(std::move(other.data_)), shape_(std::exchange(other.shape_, {})) {}

  host_array& operator=(host_array&& other) noexcept {
    data_ = std::move(other.data_);
    shape_ = std::exchange(other.shape_, {});
    return *this;
  }

  [[nodiscard]] const devarray::shape<N>& shape() const noexcept { return shape_; }
  [[nodiscard]] index_t shape(int axis) const { return shape_[detail::checked_axis(axis, N, {})]; }
  [[nodiscard]] index_t size() const noexcept { return data_ ? shape_.size() : 0; }

  [[nodiscard]] T* data() noexcept { return data_.get(); }
  [[nodiscard]] const T* data() const noexcept { return data_.get(); }

 private:
  struct deleter {
    void operator()(T* memory) const { std::free(memory); }
  };

  std::unique_ptr<T, deleter> data_;
  devarray::shape<N> shape_;
};

}  // namespace devarray::inline DEVARRAY_ABI
