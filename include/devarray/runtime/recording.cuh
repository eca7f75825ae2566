// What a capture learns about the arrays that its function touches.
#pragma once

#include <devarray/runtime/storage.cuh>
#include <devarray/runtime/thread_state.cuh>

#include <map>
#include <tuple>

namespace devarray::inline DEVARRAY_ABI::detail {

struct held_use {
  std::shared_ptr<storage> owner;
  footprint what;
};

struct recording {
  std::shared_ptr<timeline> line;  ///< The stream that is being captured.
  /// Storages whose last handle went. Freeing would break the capture, so they wait for its end.
  std::vector<std::unique_ptr<storage>> dropped;
  std::map<std::tuple<const storage*, std::uintptr_t, std::uintptr_t>, held_use> uses;

  struct history {
    bool is_new = false;  ///< Made during the capture.
    bool used = false;
    bool rebound = false;
  };
  std::map<const storage*, history> storages;

  void add(const std::shared_ptr<storage>& owner, const footprint& what) {
    held_use& use =
        uses.try_emplace({owner.get(), what.span.begin, what.span.end}, held_use{owner, what})
            .first->second;
    use.what = use.what.joined(what);
    storages[owner.get()].used = true;
  }

  /// Whether running the function again would touch other memory than a replay does.
  [[nodiscard]] bool has_stale_handle() const {
    return std::any_of(storages.begin(), storages.end(), [](const auto& entry) {
      return entry.second.used && entry.second.rebound && !entry.second.is_new;
    });
  }
};

/// A handle is being pointed from one storage to another.
inline void note_rebinding(const storage* from, const storage* to) noexcept {
  recording* const capture = this_thread().capture;
  if (capture == nullptr) return;
  capture->storages[from].rebound = true;
  capture->storages[to].rebound = true;
}

/// Every storage is made here, so that a capture neither records its allocation nor sees its free.
template <std::derived_from<storage> Storage, class... Args>
std::shared_ptr<storage> make_storage(Args&&... arguments) {
  const auto destroy = [](storage* dead) {
    std::unique_ptr<storage> owned(dead);
    if (recording* capture = this_thread().capture) capture->dropped.push_back(std::move(owned));
  };
  recording* const capture = this_thread().capture;
  const outside_capture outside;
  std::shared_ptr<storage> made(new Storage(std::forward<Args>(arguments)...), destroy);
  if (capture != nullptr) capture->storages[made.get()].is_new = true;
  return made;
}

}  // namespace devarray::inline DEVARRAY_ABI::detail
