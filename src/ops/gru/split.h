#pragma once

#include <cstddef>
#include <memory>

#include "core/workspace_layout.h"
#include "cpu/lockstep.h"
#include "cpu/matmul.h"
#include "ops/gru/walk.h"

namespace foothill::rnn {

/// How the recurrence of one layer is shared among threads. No bit of a result depends on it.
///
/// A job is one direction of one slice of the batch, and needs nothing from any other. A team takes
/// a job through its steps in lockstep, each member with a part of the hidden units. Where steps
/// are too short for that, a pair may form a pipeline: one projects the input, and one recurs.
class Split {
 public:
  Split() = default;

  /// `input_depth` is that of the input's projection, or 0 if a job makes none. `copied_bytes`
  /// are those of the weights that each team packs for itself.
  Split(const Sizes& sizes, const cpu::Factor& recurrent, Index input_depth, Index copied_bytes,
        WorkspaceLayout& workspace);

  bool pipelined() const { return pipelined_; }
  Index teams() const { return teams_; }
  Index parts() const { return parts_; }
  Index slice_rows() const { return slice_rows_; }
  Index chunk_rows() const { return chunk_rows_; }
  cpu::Range panels(Index part) const {
    return pipelined_ ? cpu::Range{0, panels_} : cpu::share(panels_, parts_, part);
  }

  /// Calls `job(team, lockstep, direction, slice)` on every member of the team that has the job.
  template <class Job>
  void run(const Sizes& sizes, std::byte* workspace, const Job& job) const {
    const Index members = teams_ * parts_;
    const std::span progress(reinterpret_cast<cpu::Lockstep::Part*>(workspace + progress_),
                             static_cast<std::size_t>(members));
    std::ranges::uninitialized_default_construct(progress);
    cpu::parallel_for(members, members, [&](Index begin, Index end) {
      // A thread that got several members of one team does their parts as the first of them.
      for (Index member = begin; member < end; member = (member / parts_ + 1) * parts_) {
        const Index team = member / parts_;
        cpu::Lockstep lockstep(progress.subspan(team * parts_, parts_), member % parts_);
        for (Index i = team; i < slices_ * sizes.directions; i += teams_)
          job(team, lockstep, i % sizes.directions, slice(sizes, i / sizes.directions));
      }
    });
  }

 private:
  Slice slice(const Sizes& sizes, Index i) const;

  Index slices_ = 0;
  Index teams_ = 1;
  Index parts_ = 1;
  bool pipelined_ = false;
  Index panels_ = 0;
  Index slice_rows_ = 0;
  Index chunk_rows_ = 0;
  Index progress_ = 0;
};

}  // namespace foothill::rnn
