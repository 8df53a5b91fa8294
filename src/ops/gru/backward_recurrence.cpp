#include <algorithm>

#include "ops/gru/backward.h"

namespace foothill::rnn {
namespace {

class Job {
 public:
  Job(const BackwardLayer& at, Index team, Index direction, Slice slice)
      : at_(at),
        plan_(at.plan),
        direction_(direction),
        slot_(at.slot(direction)),
        walk_(at.bound, slice, direction == 0),
        carry_(own_rows(plan_.carries, team * plan_.split.slice_rows())),
        staged_grads_(own_rows(plan_.staged_grads, team * plan_.split.chunk_rows())) {}

  void run(cpu::Lockstep& lockstep) const {
    const Slice& slice = walk_.slice();
    lockstep.step([&](Index part) {
      load(carry_, slice.of(at_.bound.input(plan_.grad_hy())[slot_]), slice.count, part);
    });
    // A step first finishes the one before it, whose product needs the gates of every part.
    Step before;
    Index turn = 0;
    for (Chunk chunk = walk_.chunk(walk_.first(), plan_.split.chunk_rows()); chunk.rows > 0;
         chunk = walk_.chunk(chunk.after, plan_.split.chunk_rows())) {
      Step step = chunk.first;
      for (Index row = 0; row < chunk.rows; row += walk_.rows(before), ++turn) {
        const Step next = walk_.next(step);
        lockstep.step([&](Index part) {
          carry_back(before, turn, part);
          if (row == 0) stage(chunk, part);
          differentiate(step, next, row, part);
        });
        before = std::exchange(step, next);
      }
    }
    const auto grad_hx = slice.of(at_.bound.output(BackwardPlan::kGradHx)[slot_]);
    if (grad_hx.data == nullptr) return;
    lockstep.step([&](Index part) {
      carry_back(before, turn, part);
      const cpu::Range own = columns(part);
      cpu::transfer(grad_hx.at(0, own.begin), carry_.at(0, own.begin), {slice.count, own.size()});
    });
  }

 private:
  cpu::Matrix<std::byte> own_rows(Index place, Index first) const {
    return cpu::dense_rows(at_.workspace + place, plan_.state_pitch).at(first, 0);
  }

  cpu::Range columns(Index part) const { return plan_.recurrent.columns(plan_.split.panels(part)); }

  Matrices<std::byte> gates(Group group) const {
    return {sequence_stack(plan_.sizes, plan_.gates_pitch), at_.gates(direction_, group).data};
  }

  cpu::Matrix<std::byte> gates(Group group, const Step& step) const {
    return walk_.slice().of(gates(group)[step.position]);
  }

  Matrices<const std::byte> saved(Kind kind) const {
    return at_.bound.input(plan_.saved(slot_, kind));
  }

  Matrices<const std::byte> grad_output() const {
    if (at_.layer == plan_.sizes.layers - 1) return at_.bound.input(plan_.grad_output());
    return {sequence_stack(plan_.sizes, plan_.input_pitch), at_.workspace + plan_.grad_input};
  }

  /// Widens a part's columns. The padding is cleared, since products sum over it.
  void load(const cpu::Matrix<std::byte>& to, const cpu::Matrix<const std::byte>& from, Index rows,
            Index part) const {
    const cpu::Range own = columns(part);
    cpu::transfer_padded(to.at(0, own.begin), from.at(0, own.begin), {rows, own.size()},
                         plan_.recurrent.padded_columns(plan_.split.panels(part)).size());
  }

  void stage(const Chunk& chunk, Index part) const {
    const auto grads = grad_output().from_column(direction_ * plan_.sizes.hidden);
    walk_.for_each_run(chunk, [&](const Run& run) {
      load(run.rows.of(staged_grads_), run.in(grads), run.rows.count, part);
      for (const auto& [group, kind] :
           {std::pair{kGroupN, kN}, {kGroupR, kR}, {kGroupZ, kZ}, {kGroupHn, kHn}})
        load(run.in(gates(group)), run.in(saved(kind)), run.rows.count, part);
    });
  }

  /// `next` is the step that came before `step` in the forward pass.
  void differentiate(const Step& step, const Step& next, Index staged_row, Index part) const {
    const Slice& slice = walk_.slice();
    const Index rows = walk_.rows(step);
    const Index continued = std::min(walk_.rows(next), rows);
    const auto previous = gates(kGroupPrevious, step);
    if (continued > 0) load(previous, slice.of(saved(kH)[next.position]), continued, part);
    if (continued < rows) {
      load(previous.at(continued, 0), slice.of(at_.bound.input(plan_.hx())[slot_]).at(continued, 0),
           rows - continued, part);
    }
    plan_.kernels.backward({gates(kGroupN, step).rows(), staged_grads_.at(staged_row, 0).rows(),
                            carry_.rows(), plan_.group_bytes()},
                           {0, rows}, columns(part));
  }

  void carry_back(const Step& step, Index turn, Index part) const {
    if (walk_.rows(step) == 0) return;
    plan_.recurrent.multiply({cpu::Matrix<const std::byte>(gates(kGroupR, step)),
                              at_.workspace + plan_.packed_recurrent.at(direction_), carry_.rows(),
                              carry_.rows(), walk_.rows(step), plan_.split.panels(part),
                              turn % 2 == 1});
  }

  const BackwardLayer& at_;
  const BackwardPlan& plan_;
  Index direction_;
  Index slot_;
  Walk walk_;
  cpu::Matrix<std::byte> carry_;
  cpu::Matrix<std::byte> staged_grads_;
};

}  // namespace

void run_recurrence(const BackwardLayer& layer) {
  layer.plan.split.run(layer.sizes(), layer.workspace,
                       [&](Index team, cpu::Lockstep& lockstep, Index direction, Slice slice) {
                         Job(layer, team, direction, slice).run(lockstep);
                       });
}

}  // namespace foothill::rnn
