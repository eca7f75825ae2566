// The ranks that share an array, and how they fail together.
#pragma once

#include <devarray/core/error.cuh>

#include <mpi.h>
#include <exception>
#include <memory>
#include <vector>

namespace devarray::inline DEVARRAY_ABI::detail {

inline void check_mpi(int status, const char* action, const call_site& where = {}) {
  if (status == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING] = {};
  int length = 0;
  MPI_Error_string(status, text, &length);
  throw error(concat(action, " failed: ", static_cast<const char*>(text)), where);
}

inline bool is_mpi_running() {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  return started != 0 && ended == 0;
}

/// A copy of the user's communicator, so that no message of theirs meets one of ours.
class rank_group {
 public:
  rank_group(MPI_Comm given, const call_site& where) {
    if (!is_mpi_running())
      throw error("MPI isn't running: call MPI_Init first, and MPI_Finalize last", where);
    if (given == MPI_COMM_NULL) throw error("the communicator is MPI_COMM_NULL", where);
    check_mpi(MPI_Comm_dup(given, &own_), "copying the communicator", where);
    MPI_Comm_rank(own_, &rank_);
    MPI_Comm_size(own_, &size_);
  }
  rank_group(const rank_group&) = delete;
  rank_group& operator=(const rank_group&) = delete;
  ~rank_group() {
    if (is_mpi_running()) MPI_Comm_free(&own_);
  }

  [[nodiscard]] MPI_Comm communicator() const { return own_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  [[nodiscard]] bool has_ranks_of(const rank_group& other) const {
    int relation = MPI_UNEQUAL;
    MPI_Comm_compare(own_, other.own_, &relation);
    return relation == MPI_IDENT || relation == MPI_CONGRUENT;
  }

  // Every rank must call each of the rest.

  /// Among the ranks on this machine.
  [[nodiscard]] int local_rank() const {
    MPI_Comm machine = MPI_COMM_NULL;
    check_mpi(MPI_Comm_split_type(own_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine),
              "finding this machine's ranks");
    int local = 0;
    MPI_Comm_rank(machine, &local);
    MPI_Comm_free(&machine);
    return local;
  }

  [[nodiscard]] int least(int value) const {
    check_mpi(MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MIN, own_), "MPI_Allreduce");
    return value;
  }

  /// Every rank's `value`, in order.
  template <class T>
    requires(std::is_trivially_copyable_v<T> && !std::same_as<T, bool>)
  [[nodiscard]] std::vector<T> gather(const T& value) const {
    std::vector<T> all(static_cast<std::size_t>(size_), value);
    check_mpi(MPI_Allgather(&value, sizeof(T), MPI_BYTE, all.data(), sizeof(T), MPI_BYTE, own_),
              "MPI_Allgather");
    return all;
  }

  [[nodiscard]] std::string broadcast(std::string text, int from) const {
    auto length = static_cast<int>(text.size());
    check_mpi(MPI_Bcast(&length, 1, MPI_INT, from, own_), "MPI_Bcast");
    text.resize(static_cast<std::size_t>(length));
    check_mpi(MPI_Bcast(text.data(), length, MPI_CHAR, from, own_), "MPI_Bcast");
    return text;
  }

  /// Throws on every rank unless all have the same `value`.
  template <class Error, std::equality_comparable T>
  void require_same(const T& value, const char* what, const call_site& where) const {
    const std::vector<T> all = gather(value);
    for (std::size_t other = 1; other < all.size(); ++other) {
      if (!(all[other] == all[0]))
        throw Error(
            concat(what, " is ", all[0], " on rank 0, but ", all[other], " on rank ", other),
            where);
    }
  }

 private:
  MPI_Comm own_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
};

/// A call that every rank makes. A rank that fails does no more work, but still sends and receives,
/// so that no other waits for ever. Then all throw.
class joint_call {
 public:
  explicit joint_call(const rank_group& group) : group_(group) {}

  /// `work` must not wait for another rank.
  template <std::invocable Work>
  void attempt(const Work& work) {
    if (failure_) return;
    try {
      work();
    } catch (const std::exception& cause) {
      failure_ = std::current_exception();
      // The first letter stands for the type.
      report_ = concat(is<shape_error>(cause)    ? "s"
                       : is<index_error>(cause)  ? "i"
                       : is<launch_error>(cause) ? "l"
                       : is<io_error>(cause)     ? "f"
                                                 : "e",
                       "rank ", group_.rank(), ": ", cause.what());
    }
  }

  /// If any rank has failed, it throws its own exception, and the others throw the first one's.
  void agree() const {
    const int first = group_.least(failure_ ? group_.rank() : group_.size());
    if (first == group_.size()) return;
    const std::string report = group_.broadcast(report_, first);
    if (failure_) std::rethrow_exception(failure_);
    switch (report[0]) {
      case 's': throw shape_error(report.substr(1));
      case 'i': throw index_error(report.substr(1));
      case 'l': throw launch_error(report.substr(1));
      case 'f': throw io_error(report.substr(1));
      default: throw error(report.substr(1));
    }
  }

 private:
  template <class Error>
  static bool is(const std::exception& cause) {
    return dynamic_cast<const Error*>(&cause) != nullptr;
  }

  const rank_group& group_;
  std::exception_ptr failure_;
  std::string report_;
};

/// Does each rank's part, and throws on all if it throws on any.
template <std::invocable Work>
void together(const rank_group& group, const Work& work) {
  joint_call call(group);
  call.attempt(work);
  call.agree();
}

}  // namespace devarray::inline DEVARRAY_ABI::detail
