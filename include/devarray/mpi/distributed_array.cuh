#pragma once

#include <devarray/devarray.cuh>
#include <devarray/mpi/group.cuh>

namespace devarray::inline DEVARRAY_ABI {

template <detail::element T, int N = 1>
  requires(N > 0 && !std::is_const_v<T>)
class distributed_array;

namespace detail {

/// Rows go to ranks in order, and as evenly as they can. Any ranks with none come last.
struct row_split {
  [[nodiscard]] index_t first(int rank) const {
    return rows / ranks * rank + std::min<index_t>(rank, rows % ranks);
  }

  [[nodiscard]] int owner(index_t row) const {
    const index_t longer = rows / ranks + 1;
    const index_t in_longer = rows % ranks * longer;
    return static_cast<int>(row < in_longer ? row / longer
                                            : rows % ranks + (row - in_longer) / (longer - 1));
  }

  index_t rows;
  int ranks;
};

/// A machine's ranks take its GPUs in turn. A program that has chosen a device keeps it.
DEVARRAY_ONE_PER_PROCESS inline void choose_device_once(int local_rank, const call_site& where) {
  thread_local bool has_chosen = false;
  if (std::exchange(has_chosen, true) || current_device_id(where) != 0) return;
  check(cudaSetDevice(local_rank % device_count()), "selecting this rank's device", where);
}

template <class T>
inline constexpr bool is_distributed = false;
template <class T, int N>
inline constexpr bool is_distributed<distributed_array<T, N>> = true;

template <class X>
concept distributed = is_distributed<std::remove_cvref_t<X>>;

}  // namespace detail

/// An array whose first axis is split among MPI's ranks, in order. No rank holds the whole.
///
/// Every rank must make the same calls on it, but for its own members. An error on one rank is
/// thrown on all of them.
template <detail::element T, int N>
  requires(N > 0 && !std::is_const_v<T>)
class distributed_array {
  using site = detail::call_site;

 public:
  using element_type = T;
  using value_type = T;

  /// Uninitialised. A thread's first one makes a GPU current, by its rank on its machine, unless
  /// a device other than 0 already is. Throws `shape_error` if the ranks' shapes differ.
  distributed_array(MPI_Comm communicator, const devarray::shape<N>& extents,
                    const site& where = site::current())
      : group_(std::make_unique<detail::rank_group>(communicator, where)), extents_(extents) {
    group_->require_same<shape_error>(extents, "the shape", where);
    detail::checked_bytes(extents, sizeof(T), where);
    const detail::row_split split{extents[0], group_->size()};
    offset_ = split.first(group_->rank());
    devarray::shape<N> own = extents;
    own[0] = split.first(group_->rank() + 1) - offset_;
    const int local_rank = group_->local_rank();
    detail::together(*group_, [&] {
      detail::choose_device_once(local_rank, where);
      local_ = device_array<T, N>(own, where);
    });
  }

  static constexpr int rank() { return N; }

  /// Of the whole.
  [[nodiscard]] devarray::shape<N> shape() const noexcept { return extents_; }
  [[nodiscard]] index_t size() const noexcept { return extents_.size(); }

  /// This rank's rows, of which there may be none. `d.local() = e` writes them.
  [[nodiscard]] device_array<T, N> local() { return local_.share(); }
  [[nodiscard]] device_array<const T, N> local() const { return local_.share(); }

  /// The index in the whole of this rank's first row.
  [[nodiscard]] index_t offset() const noexcept { return offset_; }

 private:
  friend const detail::rank_group& group_of(const distributed_array& array, const site& where) {
    if (!array.group_) throw shape_error("the array holds nothing: it is moved from", where);
    if (!detail::is_mpi_running()) throw error("MPI has been finalised", where);
    detail::refuse_in_capture("a call on a distributed_array", where);
    return *array.group_;
  }

  std::unique_ptr<detail::rank_group> group_;
  devarray::shape<N> extents_;
  index_t offset_ = 0;
  device_array<T, N> local_;
};

namespace detail {

template <distributed First, distributed... Rest>
void require_one_split(const call_site& where, const First& first, const Rest&... rest) {
  [[maybe_unused]] const auto compare = [&](const auto& other) {
    if (other.shape() != first.shape())
      throw shape_error(
          concat("the arrays must have one shape, not ", first.shape(), " and ", other.shape()),
          where);
    if (!group_of(first, where).has_ranks_of(group_of(other, where)))
      throw shape_error("the arrays must be split among the same ranks", where);
  };
  (compare(rest), ...);
}

}  // namespace detail

}  // namespace devarray::inline DEVARRAY_ABI
