// One MPI rank's rows of a plate, with a halo towards each neighbour as deep as a pass's steps.
#pragma once

#include "solver.cuh"

#include <mpi.h>

namespace examples {

/// Rows go to ranks in order, and as evenly as they can.
struct row_split {
  explicit row_split(da::index_t plate_rows) : rows(plate_rows) {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (rows < ranks) {
      throw std::runtime_error(std::to_string(ranks) +
                               " ranks need as many rows, but the plate has " +
                               std::to_string(rows));
    }
  }

  [[nodiscard]] da::index_t start_of(int owner) const {
    return rows / ranks * owner + std::min<da::index_t>(owner, rows % ranks);
  }
  [[nodiscard]] da::index_t first() const { return start_of(rank); }
  [[nodiscard]] da::index_t end() const { return start_of(rank + 1); }

  da::index_t rows;
  int rank = 0;
  int ranks = 1;
};

template <std::floating_point T>
MPI_Datatype mpi_type() {
  return std::same_as<T, float> ? MPI_FLOAT : MPI_DOUBLE;
}

inline double over_all_ranks(double value, MPI_Op combine) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, combine, MPI_COMM_WORLD);
  return value;
}

/// Every rank must make the same calls. The values are those of `heat_solver` on the whole plate.
template <std::floating_point T>
class slab_solver {
 public:
  /// `own` is this rank's rows.
  slab_solver(da::device_array<T, 2> own, const row_split& split, const heat_problem<T>& problem)
      : problem_(problem),
        depth_(std::min<da::index_t>(strips::depth, split.rows / split.ranks)),
        first_(split.rank > 0 ? depth_ : 0),
        end_(first_ + own.shape(0)) {
    require_solvable(own, problem, split.first());
    const da::shape<2> halo(depth_, own.shape(1));
    if (halo.size() > INT32_MAX) throw da::error("a halo is too large for one MPI message");
    const auto add_link = [&](int peer, da::index_t sent, da::index_t received) {
      links_.push_back(
          {peer, sent, received, da::pinned_array<T, 2>(halo), da::pinned_array<T, 2>(halo)});
    };
    if (split.rank > 0) add_link(split.rank - 1, first_, 0);
    if (split.rank + 1 < split.ranks) add_link(split.rank + 1, end_ - depth_, end_);

    plates_[0] =
        da::device_array<T, 2>({end_ + (split.rank + 1 < split.ranks ? depth_ : 0), halo[1]});
    rows_of(0, first_, end_) = own;
    own = {};
    plates_[1] = da::empty_like(plates_[0]);
    download_rims();
    exchange_rims();
  }

  [[nodiscard]] da::device_array<T, 2> own_rows() { return rows_of(current_, first_, end_); }

  void advance(da::index_t steps) {
    for (; steps > 0; steps -= depth_) pass(std::min(steps, depth_));
  }

  double measured_step() {
    pass(1);
    const T change = da::max(da::abs(rows_of(0, first_, end_) - rows_of(1, first_, end_))).item();
    return over_all_ranks(change, MPI_MAX);
  }

 private:
  struct link {
    int peer;
    da::index_t sent;      ///< The first row of the rim that the peer needs.
    da::index_t received;  ///< The first row of the halo that it fills.
    da::pinned_array<T, 2> outgoing;
    da::pinned_array<T, 2> incoming;
  };

  da::device_array<T, 2> rows_of(int plate, da::index_t first, da::index_t end) {
    return plates_[plate]({first, end});
  }

  /// It names only the rows that it needs, so that the arrays order it against nothing else.
  void step_rows(da::index_t first, da::index_t end, da::index_t steps) {
    const da::index_t top = std::max<da::index_t>(first - depth_, 0);
    auto to = rows_of(current_, first, end);
    tuned_pass(heat_kernel::tuned, rows_of(1 - current_, top, end + depth_), to, first - top, steps,
               problem_);
  }

  /// The rims go first, and travel while the interior is computed.
  void pass(da::index_t steps) {
    current_ = 1 - current_;
    const da::index_t inner_first = 2 * first_;
    const da::index_t inner_end =
        std::max(plates_[0].shape(0) > end_ ? end_ - depth_ : end_, inner_first);
    {
      const da::stream_scope scope(rims_);
      step_rows(first_, inner_first, steps);
      step_rows(inner_end, end_, steps);
    }
    download_rims();
    step_rows(inner_first, inner_end, steps);
    exchange_rims();
  }

  void download_rims() {
    const da::stream_scope scope(rims_);
    for (link& to : links_)
      rows_of(current_, to.sent, to.sent + depth_).copy_to_host_async(to.outgoing);
  }

  /// Taking a pinned array's address waits for its copies.
  void exchange_rims() {
    std::vector<MPI_Request> requests;
    for (link& with : links_) {
      const auto count = static_cast<int>(with.incoming.size());
      MPI_Irecv(with.incoming.data(), count, mpi_type<T>(), with.peer, 0, MPI_COMM_WORLD,
                &requests.emplace_back());
      MPI_Isend(with.outgoing.data(), count, mpi_type<T>(), with.peer, 0, MPI_COMM_WORLD,
                &requests.emplace_back());
    }
    MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
    const da::stream_scope scope(rims_);
    for (link& from : links_)
      rows_of(current_, from.received, from.received + depth_).copy_from_host_async(from.incoming);
  }

  heat_problem<T> problem_;
  da::index_t depth_;
  da::index_t first_;  ///< This rank's own rows, within its plates.
  da::index_t end_;
  da::stream rims_;
  std::vector<link> links_;
  std::array<da::device_array<T, 2>, 2> plates_;
  int current_ = 0;
};

}  // namespace examples
