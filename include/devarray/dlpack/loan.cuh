// Memory on loan to, and from, another library.
#pragma once

#include <devarray/array/handle.cuh>
#include <devarray/dlpack/records.cuh>

namespace devarray::inline DEVARRAY_ABI::detail::dlpack {

/// A foreign tensor, given back once the work on it is done. Unlike `adopted_storage`, it holds no
/// lock in the deleter, which may take Python's.
template <managed_tensor Managed>
class borrowed final : public storage {
 public:
  borrowed(device_context& context, void* first, Managed* tensor)
      : storage(context, first), tensor_(tensor) {}

  ~borrowed() override {
    release([&] { uses().wait_on_host(footprint::everything()); });
    if (const auto deleter = read<record<Managed>>(tensor_).deleter) deleter(tensor_);
  }

 private:
  Managed* tensor_;
};

/// Keeps an array's memory until the consumer's work on it is done. The consumer may let go with
/// that work still queued, on the stream that was current here, which may be destroyed by then.
class loan final : public storage {
 public:
  loan(std::shared_ptr<storage> lent, const footprint& what)
      : storage(lent->context(), nullptr),
        lent_(std::move(lent)),
        what_(what),
        on_default_stream_(current_timeline(context()) == context().legacy) {}

  ~loan() override {
    release([&] {
      if (on_default_stream_) {
        operation({}, cudaStreamLegacy).touch(lent_, what_);
      } else {
        context().wait({});
      }
    });
  }

 private:
  std::shared_ptr<storage> lent_;
  footprint what_;
  bool on_default_stream_;
};

/// A record, and all that it points to. The record's deleter destroys it.
template <managed_tensor Managed, int N>
class exported {
 public:
  template <element T>
  exported(const handle<T, N>& array, access_mode mode, const call_site& where)
      : layout_(array.layout) {
    record<Managed> made{};
    made.contents = {.data = array.lend(mode),
                     .place = is_simulated ? device_kind::cpu : device_kind::cuda,
                     .device = is_simulated ? 0 : current_device_id(where),
                     .rank = N,
                     .type = type_of<T>,
                     .extents = layout_.extents.begin(),
                     .strides = layout_.strides.begin(),
                     .byte_offset = 0};
    made.manager = this;
    made.deleter = [](Managed* self) {
      delete static_cast<exported*>(read<record<Managed>>(self).manager);
    };
    if constexpr (std::same_as<Managed, DLManagedTensorVersioned>) {
      made.flags =
          mode == access_mode::read || array.layout.repeats_elements() ? read_only_flag : 0;
    }
    std::memcpy(bytes_.data(), &made, sizeof made);
    if (array.size() > 0) loan_ = make_storage<loan>(array.owner, footprint{array.span(), mode});
  }

  exported(const exported&) = delete;
  exported& operator=(const exported&) = delete;

  [[nodiscard]] Managed* get() noexcept { return reinterpret_cast<Managed*>(bytes_.data()); }

 private:
  alignas(record<Managed>) std::array<std::byte, sizeof(record<Managed>)> bytes_{};
  layout<N> layout_;
  std::shared_ptr<storage> loan_;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail::dlpack
