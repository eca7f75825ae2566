// Memory on loan to, and from, another library.
#pragma once

#include <devarray/array/handle.cuh>
#include <devarray/dlpack/records.cuh>

namespace devarray::inline DEVARRAY_ABI::detail::dlpack {

/// The stream in whose order the other library reuses memory, where that is known and will last.
/// Memory then changes hands with no wait on the host.
struct lasting_stream {
  cudaStream_t handle = nullptr;
  std::shared_ptr<void> owner;
};

/// A foreign tensor, given back once the work on it is done. Unlike `adopted_storage`, it holds no
/// lock in the deleter, which may take Python's.
template <managed_tensor Managed>
class borrowed final : public storage {
 public:
  borrowed(device_context& context, void* first, Managed* tensor, lasting_stream producer)
      : storage(context, first), tensor_(tensor), producer_(std::move(producer)) {}

  ~borrowed() override {
    release([&] {
      const relaxed_capture_mode relaxed;
      if (producer_.handle == nullptr || is_captured(producer_.handle)) {
        uses().wait_on_host(footprint::everything());
        return;
      }
      for (const marker& point : uses().ends_of_conflicts(footprint::everything()))
        wait_for(producer_.handle, point);
    });
    if (const auto deleter = read<record<Managed>>(tensor_).deleter) deleter(tensor_);
  }

 private:
  Managed* tensor_;
  lasting_stream producer_;
};

/// Keeps an array's memory until the consumer's work on it is done. The consumer may let go with
/// that work still queued, on the stream that was current here, which may be destroyed by then.
class loan final : public storage {
 public:
  loan(std::shared_ptr<storage> lent, const footprint& what, lasting_stream consumer)
      : storage(lent->context(), nullptr),
        lent_(std::move(lent)),
        what_(what),
        consumer_(std::move(consumer)) {
    if (current_timeline(context()) == context().legacy) consumer_.handle = cudaStreamLegacy;
  }

  /// The consumer may be capturing, on a stream that the library hasn't seen.
  ~loan() override {
    const relaxed_capture_mode relaxed;
    release([&] {
      if (consumer_.handle != nullptr) {
        operation({}, consumer_.handle).touch(lent_, what_);
      } else {
        context().wait({});
      }
    });
    lent_.reset();
  }

 private:
  std::shared_ptr<storage> lent_;
  footprint what_;
  lasting_stream consumer_;
};

/// A record, and all that it points to. The record's deleter destroys it.
template <managed_tensor Managed, int N>
class exported {
 public:
  template <element T>
  exported(const handle<T, N>& array, access_mode mode, lasting_stream consumer,
           const call_site& where)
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
    if (array.size() == 0) return;
    loan_ = make_storage<loan>(array.owner, footprint{array.span(), mode}, std::move(consumer));
    if (in_foreign_capture()) give_to_graph(current_stream(), loan_, where);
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
