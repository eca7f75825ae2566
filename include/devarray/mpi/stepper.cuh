// Steps distributed fields. In each pass the halos travel while the inner rows are stepped.
#pragma once

#include <devarray/mpi/halos.cuh>
#include <devarray/stencil/iterate.cuh>

#include <optional>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

template <class Rule>
class distributed_stepper {
  static constexpr int N = Rule::rank;
  static constexpr int most_depth = 16;
  static constexpr int passes_between_checks = 64;
  using schedule = stencil_schedule<Rule>;

 public:
  template <class First, class... Rest>
  distributed_stepper(const bounded_rule<Rule>& stepped, index_t steps, const call_site& where,
                      const First& first, const Rest&... rest)
      : group_(group_of(first, where)),
        call_(group_),
        stepped_(stepped),
        job_(job_for(stepped, first.shape(), where)),
        where_(where) {
    static_assert((distributed<Rest> && ...),
                  "a stencil's arrays must all be distributed, or none");
    group_.require_same<error>(steps, "the number of steps", where);
    job_.cells = job_.cells.rows(first.offset(), first.offset() + first.local().shape(0));
    together(group_, [&] {
      require_steps(steps, where);
      require_one_split(where, first, rest...);
      fields_.emplace(job_.cells, where, access::of(first.local()), access::of(rest.local())...);
    });
  }

  void require_tolerance(double tolerance) const {
    together(group_, [&] { detail::require_tolerance(tolerance, where_); });
    group_.require_same<error>(tolerance, "the tolerance", where_);
  }

  void begin() {
    together(group_, [&] {
      fields_->prepare();
      side_.emplace();
    });
  }

  int plan(index_t steps) {
    if (job_.whole.size() == 0) return 1;
    // A halo may go round the grid only once.
    const auto most =
        static_cast<int>(std::clamp<index_t>(job_.whole[0] / Rule::radius, 1, most_depth));
    int depth = most;
    call_.attempt([&] {
      if (job_.cells.size() > 0) depth = schedule::best(job_, steps, where_, 1, most).depth();
    });
    depth = group_.least(depth);
    while (depth != depth_ && group_.least(lay_out(depth) ? 1 : 0) == 0) depth /= 2;
    if (depth != std::exchange(depth_, depth)) open_exchanges();
    return depth;
  }

  void pass(index_t count, int steps) {
    for (; count > 0 && job_.whole.size() > 0; --count) pass_once(steps);
  }

  [[nodiscard]] double largest_change() {
    double largest = 0;
    call_.attempt([&] { largest = fields_->largest_change(); });
    call_.agree();
    for (const double other : group_.gather(largest)) largest = maximum_fn()(largest, other);
    return largest;
  }

  /// It waits, so that a kernel's fault reaches every rank.
  void end() {
    call_.attempt([&] {
      fields_->bring_home();
      wait_for_stream(current_stream(), where_);
    });
    call_.agree();
  }

 private:
  struct rim {
    typename bounded_rule<Rule>::sources copies;
    schedule steps;
  };

  void pass_once(int steps) {
    // Coefficients travel once.
    const std::size_t count = std::exchange(has_coefficients_, true) ? Rule::fields : Rule::arrays;
    call_.attempt([&] {
      {
        const stream_scope scope(*side_);
        for (std::size_t n = 0; n < count; ++n)
          exchanges_[n].start(fields_->current().arrays[n], rims_of(n), where_);
      }
      inner_->run(stepped_, fields_->current(), fields_->next(), steps, where_);
      side_->synchronize(where_);
    });

    std::vector<MPI_Request> requests;
    for (std::size_t n = 0; n < count; ++n) exchanges_[n].post(requests);
    check_mpi(MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE),
              "exchanging halos", where_);

    call_.attempt([&] {
      {
        const stream_scope scope(*side_);
        for (std::size_t n = 0; n < count; ++n) exchanges_[n].finish(rims_of(n), where_);
      }
      for (const rim& each : rims_)
        each.steps.run(stepped_, each.copies, fields_->next(), steps, where_);
      fields_->swap();
    });
    if (++passes_ % passes_between_checks == 0) call_.agree();
  }

  /// False if some part has no kernel for so many steps.
  bool lay_out(int depth) {
    depth_ = 0;
    bool fits = true;
    const auto schedule_for = [&](const row_range& rows) {
      const stencil_job<N> part = job_.on(job_.cells.rows(rows.begin, rows.end));
      schedule found(part);
      call_.attempt([&] {
        found = schedule::best(part, depth, where_, depth, depth);
        fits = fits && (found.depth() == depth || rows.size() == 0);
      });
      return found;
    };
    const rank_layout layout({job_.whole[0], group_.size()}, group_.rank(), depth * Rule::radius,
                             job_.boundary.wraps());
    inner_ = schedule_for(layout.inner);
    rims_.clear();
    for (const auto& [stepped, held] : layout.rims)
      rims_.push_back({{{}, job_.cells.rows(held.begin, held.end)}, schedule_for(stepped)});
    return fits;
  }

  void open_exchanges() {
    has_coefficients_ = false;
    call_.attempt([&] {
      exchanges_.clear();
      for (std::size_t n = 0; n < Rule::arrays; ++n) {
        const operand& own = fields_->current().arrays[n];
        for (rim& each : rims_)
          each.copies.arrays[n] = contiguous_like(own, each.copies.cells.extents());
        exchanges_
            .emplace_back(group_, job_.whole[0], job_.whole.size() / job_.whole[0] * own.unit,
                          depth_ * Rule::radius, job_.boundary.wraps())
            .allocate(own, rims_of(n), where_);
      }
    });
    call_.agree();
  }

  [[nodiscard]] operand contiguous_like(const operand& model, const shape<N>& extents) const {
    auto memory = allocate_storage(
        checked_bytes(extents, static_cast<std::size_t>(model.unit), where_), memory::pool, where_);
    const auto base = reinterpret_cast<index_t>(memory->data());
    return {std::move(memory), base, model.unit, layout<N>::contiguous(extents)};
  }

  [[nodiscard]] std::vector<operand> rims_of(std::size_t n) const {
    std::vector<operand> arrays;
    arrays.reserve(rims_.size());
    for (const rim& each : rims_) arrays.push_back(each.copies.arrays[n]);
    return arrays;
  }

  const rank_group& group_;
  joint_call call_;
  const bounded_rule<Rule>& stepped_;
  stencil_job<N> job_;
  call_site where_;
  std::optional<stream> side_;  ///< For the halos' copies, which then don't queue behind a pass.
  std::optional<stencil_fields<Rule>> fields_;
  std::optional<schedule> inner_;
  std::vector<rim> rims_;
  std::vector<halo_exchange> exchanges_;
  int depth_ = 0;
  bool has_coefficients_ = false;
  index_t passes_ = 0;
};

template <class T, int N, class Rule>
struct stepper_for<distributed_array<T, N>, Rule> : std::type_identity<distributed_stepper<Rule>> {
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif
