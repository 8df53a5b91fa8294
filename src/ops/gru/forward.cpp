#include "ops/gru/forward.h"

#include <algorithm>

namespace foothill::rnn {
namespace {

struct Layer {
  const ForwardPlan& plan;
  const Bound& bound;
  std::byte* workspace;
  Index number;

  Index slot(Index direction) const { return number * plan.sizes.directions + direction; }

  Params params(Index direction) const {
    const auto param = [&](Param which) { return bound.param(slot(direction), which); };
    return {param(kInputWeights), param(kHiddenWeights), param(kInputBias), param(kHiddenBias)};
  }

  Matrices<const std::byte> input() const {
    if (number == 0) return bound.input(Problem::kX);
    return {plan.activation_stack, workspace + plan.activations[(number - 1) % 2]};
  }

  Matrices<std::byte> output() const {
    if (number == plan.sizes.layers - 1) return bound.output(ForwardPlan::kOutput);
    return {plan.activation_stack, workspace + plan.activations[number % 2]};
  }
};

class Job {
 public:
  Job(const Layer& layer, Index team, Index direction, Slice slice)
      : layer_(layer),
        plan_(layer.plan),
        direction_(direction),
        slot_(layer.slot(direction)),
        memory_(layer.workspace + plan_.teams + team * plan_.team_bytes),
        cell_(plan_.forms[slot_], plan_.kernels, layer.params(direction), memory_ + plan_.prepared),
        walk_(layer.bound, slice, direction == 1) {}

  void run(cpu::Lockstep& lockstep) const {
    if (plan_.split.pipelined()) return run_pipelined(lockstep);
    lockstep.step([&](Index part) {
      start(part);
      prepare(kInputWeights, part);
    });
    for (Chunk chunk = chunk_at(walk_.first()); chunk.rows > 0; chunk = chunk_at(chunk.after)) {
      for_each_step(chunk, [&](const Turn& turn) {
        lockstep.step([&](Index part) {
          if (turn.row == 0) project(chunk, gates(0), part);
          advance(chunk, turn, gates(0), part);
        });
      });
    }
  }

 private:
  struct Turn {
    Index number;
    Index row;  // In its chunk.
    Index rows;
    Index going_on;  // How many of them take the next step too.
  };

  void run_pipelined(cpu::Lockstep& lockstep) const {
    Chunk chunk = chunk_at(walk_.first());
    lockstep.step([&](Index part) {
      if (part == 0) return start(part);
      prepare(kInputWeights, part);
      project(chunk, gates(0), part);
    });
    for (Index buffer = 0; chunk.rows > 0; buffer = 1 - buffer) {
      const Chunk next = chunk_at(chunk.after);
      lockstep.step([&](Index part) {
        if (part == 1) return project(next, gates(1 - buffer), part);
        const cpu::Rows<std::byte> own = gates(buffer);
        for_each_step(chunk, [&](const Turn& turn) {
          // They are in the other core's cache, and the product leaves time to fetch them.
          for (Index at = 0; at < turn.rows * own.pitch; at += cpu::kLineBytes)
            cpu::prefetch(own[turn.row], at);
          advance(chunk, turn, own, part);
        });
      });
      chunk = next;
    }
  }

  Chunk chunk_at(const Step& first) const { return walk_.chunk(first, plan_.split.chunk_rows()); }

  template <class Visit>
  void for_each_step(const Chunk& chunk, const Visit& visit) const {
    Step step = chunk.first;
    Turn turn{std::abs(step.time - walk_.first().time), 0, walk_.rows(step), 0};
    while (turn.row < chunk.rows) {
      step = walk_.next(step);
      turn.going_on = walk_.rows(step);
      visit(turn);
      turn = {turn.number + 1, turn.row + turn.rows, turn.going_on, 0};
    }
  }

  cpu::Rows<std::byte> gates(Index buffer) const {
    return {memory_ + plan_.gates + buffer * plan_.split.chunk_rows() * plan_.gates_pitch,
            plan_.gates_pitch};
  }

  /// Each team has a copy of its own, which is thus in the caches of the threads that use it.
  void prepare(Param weights, Index part) const {
    cell_.prepare(layer_.params(direction_), weights, plan_.split.panels(part));
  }

  void start(Index part) const {
    const Slice& slice = walk_.slice();
    const cpu::Range panels = plan_.split.panels(part);
    prepare(kHiddenWeights, part);
    cell_.start(plan_.state, memory_, slice.of(layer_.bound.input(plan_.hx())[slot_]), slice.count,
                panels);
    if (plan_.sizes.steps == 0) write_hy(0, {0, slice.count}, cell_.columns(panels));
  }

  void project(const Chunk& chunk, cpu::Rows<std::byte> to, Index part) const {
    const cpu::Rows<std::byte> all{memory_ + plan_.staged_input, plan_.input_pitch};
    const auto staged =
        cell_.input_rows({all[part * plan_.split.chunk_rows()], all.pitch}, chunk.rows);
    walk_.for_each_run(chunk, [&, from = layer_.input()](const Run& run) {
      cpu::transfer(run.rows.of(staged), run.in(from),
                    {run.rows.count, plan_.sizes.input_of(layer_.number)});
    });
    cell_.project(staged, to, chunk.rows, plan_.split.panels(part), false);
  }

  void advance(const Chunk& chunk, const Turn& turn, cpu::Rows<std::byte> projected,
               Index part) const {
    const cpu::Range panels = plan_.split.panels(part);
    cell_.advance(plan_.state, memory_, turn.number, {projected[turn.row], projected.pitch},
                  plan_.saves(), turn.rows, panels);
    if (turn.going_on < turn.rows)
      write_hy(turn.number + 1, {turn.going_on, turn.rows}, cell_.columns(panels));
    if (turn.row + turn.rows == chunk.rows) deliver(chunk, projected, cell_.columns(panels));
  }

  void write_hy(Index turn, cpu::Range rows, cpu::Range columns) const {
    const auto hy = walk_.slice().of(layer_.bound.output(ForwardPlan::kHy)[slot_]);
    cpu::transfer(hy.at(rows.begin, columns.begin),
                  plan_.state.state(memory_, turn).at(rows.begin, columns.begin),
                  {rows.size(), columns.size()});
  }

  void deliver(const Chunk& chunk, cpu::Rows<std::byte> results, cpu::Range columns) const {
    const auto copy = [&](const Matrices<std::byte>& to, Index group) {
      const auto from = cpu::dense_rows(results.data + group * cell_.group_bytes(), results.pitch);
      walk_.for_each_run(chunk, [&](const Run& run) {
        cpu::transfer(run.in(to).at(0, columns.begin), run.rows.of(from).at(0, columns.begin),
                      {run.rows.count, columns.size()});
      });
    };
    copy(layer_.output().from_column(direction_ * plan_.sizes.hidden), plan_.saves() ? kH : 0);
    if (!plan_.saves()) return;
    for (const Kind kind : {kR, kZ, kN, kHn, kH})
      copy(layer_.bound.output(ForwardPlan::kSaved + plan_.sizes.saved(slot_, kind)), kind);
  }

  const Layer& layer_;
  const ForwardPlan& plan_;
  Index direction_;
  Index slot_;
  std::byte* memory_;
  Cell cell_;
  Walk walk_;
};

}  // namespace

ForwardPlan::ForwardPlan(Problem problem)
    : ForwardProblem{std::move(problem)}, kernels(gate_kernels()) {
  Index prepared_bytes = 0;
  forms.reserve(sizes.slots());
  for (Index slot = 0; slot < sizes.slots(); ++slot) {
    const auto factor = [&](Param which, Index depth) {
      return weights_factor(sizes, depth, inputs[kParams + sizes.param(slot, which)]);
    };
    forms.push_back({factor(kInputWeights, sizes.input_of(slot / sizes.directions)),
                     factor(kHiddenWeights, sizes.hidden)});
    prepared_bytes = std::max(prepared_bytes, forms.back().prepared_bytes());
  }
  WorkspaceLayout workspace(kForward);
  split = Split(sizes, forms[0].recurrent, sizes.widest_input(), prepared_bytes, workspace);

  const Index activation_pitch = bytes_of(sizes.directions * sizes.hidden, sizes.dtype);
  activation_stack = sequence_stack(sizes, activation_pitch, sizes.dtype);
  for (Index i = 0; i < std::min<Index>(sizes.layers - 1, 2); ++i)
    activations.at(i) = workspace.add({sizes.rows, activation_pitch});

  WorkspaceLayout team(kForward);
  prepared = team.add({prepared_bytes});
  const Index padded = forms[0].recurrent.padded_width();
  state = StateLayout(split.slice_rows(), padded, team);
  gates_pitch =
      cpu::spread_pitch(bytes_of((saves() ? kGruSavedKinds : kGates) * padded, DType::f32));
  gates = team.add({split.pipelined() ? 2 : 1, split.chunk_rows(), gates_pitch});
  input_pitch = cpu::spread_pitch(bytes_of(sizes.widest_input(), DType::f32));
  staged_input = team.add({split.parts(), split.chunk_rows(), input_pitch});
  team_bytes = team.end();
  teams = workspace.add({split.teams(), team_bytes});
  workspace_bytes = workspace.bytes();
}

void run_cpu(const ForwardPlan& plan, const Launch& launch) {
  const Bound bound(kForward, plan, launch);
  std::byte* const workspace = WorkspaceLayout::start(launch.workspace);
  for (Layer layer{plan, bound, workspace, 0}; layer.number < plan.sizes.layers; ++layer.number) {
    plan.split.run(plan.sizes, workspace,
                   [&](Index team, cpu::Lockstep& lockstep, Index direction, Slice slice) {
                     Job(layer, team, direction, slice).run(lockstep);
                   });
  }
}

}  // namespace foothill::rnn
