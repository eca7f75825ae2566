#pragma once

#include <devarray/engine/launch.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// The rehearsal behind `explain`. It is this thread's while it lives.
class plan_report final : public rehearsal {
 public:
  plan_report() : previous_(std::exchange(this_thread().rehearsed, this)) {}
  plan_report(const plan_report&) = delete;
  plan_report& operator=(const plan_report&) = delete;
  ~plan_report() { this_thread().rehearsed = previous_; }

  /// The address is aligned as new memory is, and apart from all that is real.
  const void* note_allocation(std::size_t bytes) override {
    constexpr std::uintptr_t alignment = 256;
    const std::uintptr_t address = next_address_;
    next_address_ += (bytes / alignment + 1) * alignment;
    allocations_ += bytes > 0 ? 1 : 0;
    allocated_ += bytes;
    return reinterpret_cast<const void*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  void note_plan(const plan& work) override {
    const auto [inputs, written] = work.unfinished.value_or(
        plan::first_half{work.inputs().size(), bytes_in(work, work.outputs())});
    next_ = {bytes_in(work, work.inputs().first(inputs)) + work.table_bytes, written};
  }

  void note_launch(const char* schedule, const plan& work, const raw_config& config) override {
    index_t extents[max_rank];
    for (int axis = 0; axis < work.whole().rank; ++axis)
      extents[axis] = work.whole().extents[work.whole().rank - 1 - axis];
    const traffic own = std::exchange(next_, {});
    all_ = {all_.read + own.read, all_.written + own.written};
    steps_ +=
        concat(++kernels_, ". ", schedule, " over ", tuple_text(extents, work.whole().rank), ": ",
               config.grid.x * std::size_t{config.grid.y}, " x ", config.block.x, " threads",
               config.cluster > 1 ? concat(" in clusters of ", config.cluster) : "", ", ",
               own.read + own.written > 0 ? own.text() : "a further piece", "\n");
  }

  [[nodiscard]] std::string text() const {
    return concat(steps_, counted(kernels_, "kernel"), ", ", counted(allocations_, "allocation"),
                  ": ", all_.text(), ", allocates ", bytes_text(allocated_), "\n");
  }

 private:
  struct traffic {
    [[nodiscard]] std::string text() const {
      return concat("reads ", bytes_text(read), ", writes ", bytes_text(written));
    }

    std::size_t read = 0;
    std::size_t written = 0;
  };

  static std::string counted(std::size_t count, const char* thing) {
    return concat(count, " ", thing, count == 1 ? "" : "s");
  }

  /// An operand that is mentioned twice counts once.
  static std::size_t bytes_in(const plan& work, std::span<const mapping> all) {
    std::size_t bytes = 0;
    for (std::size_t i = 0; i < all.size(); ++i) {
      std::size_t first = 0;
      while (all[first].origin != all[i].origin || !all[first].steps_like(all[i])) ++first;
      if (first == i) bytes += static_cast<std::size_t>(work.distinct(all[i]) * all[i].unit);
    }
    return bytes;
  }

  rehearsal* previous_;
  std::uintptr_t next_address_ = std::uintptr_t{1} << 60;
  std::string steps_;
  std::size_t kernels_ = 0;
  std::size_t allocations_ = 0;
  std::size_t allocated_ = 0;
  traffic next_;
  traffic all_;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail
