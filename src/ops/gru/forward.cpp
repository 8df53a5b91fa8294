#include "ops/gru/forward.h"

#include <algorithm>

namespace foothill::rnn {
namespace {

class Layer {
 public:
  Layer(const ForwardPlan& plan, const Bound& bound, std::byte* workspace, Index layer)
      : plan_(plan), sizes_(plan.sizes), bound_(bound), workspace_(workspace), layer_(layer) {}

  void run() const {
    const Index panels = plan_.forms[0].recurrent.panels();
    cpu::parallel_for(
        sizes_.directions * panels, plan_.preparing_tasks, [&](Index begin, Index end) {
          for (Index direction = begin / panels; direction * panels < end; ++direction) {
            const Index first = direction * panels;
            cell(direction).prepare(params(direction), {std::max<Index>(begin - first, 0),
                                                        std::min(end - first, panels)});
          }
        });
    plan_.split.run(sizes_, workspace_,
                    [&](Index team, cpu::Lockstep& lockstep, Index direction, Slice slice) {
                      run_job(workspace_ + plan_.teams + team * plan_.team_bytes, lockstep,
                              direction, Walk(bound_, slice, direction == 1));
                    });
  }

 private:
  Index slot(Index direction) const { return layer_ * sizes_.directions + direction; }

  Params params(Index direction) const {
    const auto param = [&](Param which) { return bound_.param(slot(direction), which); };
    return {param(kInputWeights), param(kHiddenWeights), param(kInputBias), param(kHiddenBias)};
  }

  Cell cell(Index direction) const {
    return {plan_.forms[slot(direction)], plan_.kernels, params(direction),
            workspace_ + plan_.prepared + direction * plan_.prepared_bytes};
  }

  Matrices<const std::byte> input() const {
    if (layer_ == 0) return bound_.input(Problem::kX);
    return {plan_.activation_stack, workspace_ + plan_.activations[(layer_ - 1) % 2]};
  }

  Matrices<std::byte> output() const {
    if (layer_ == sizes_.layers - 1) return bound_.output(ForwardPlan::kOutput);
    return {plan_.activation_stack, workspace_ + plan_.activations[layer_ % 2]};
  }

  void run_job(std::byte* memory, cpu::Lockstep& lockstep, Index direction,
               const Walk& walk) const {
    const Cell own_cell = cell(direction);
    const Slice& slice = walk.slice();
    const cpu::Rows<std::byte> gates{memory + plan_.gates, plan_.gates_pitch};
    const auto write_hy = [&](Index turn, cpu::Range rows, cpu::Range columns) {
      const auto hy = slice.of(bound_.output(ForwardPlan::kHy)[slot(direction)]);
      cpu::transfer(hy.at(rows.begin, columns.begin),
                    plan_.state.state(memory, turn).at(rows.begin, columns.begin),
                    {rows.size(), columns.size()});
    };
    lockstep.step([&](Index part) {
      const cpu::Range panels = plan_.split.panels(part);
      own_cell.start(plan_.state, memory, slice.of(bound_.input(plan_.hx())[slot(direction)]),
                     slice.count, panels);
      if (sizes_.steps == 0) write_hy(0, {0, slice.count}, own_cell.columns(panels));
    });

    Index turn = 0;
    for (Chunk chunk = walk.chunk(walk.first(), plan_.split.chunk_rows()); chunk.rows > 0;
         chunk = walk.chunk(chunk.after, plan_.split.chunk_rows())) {
      Step step = chunk.first;
      for (Index row = 0, rows = 0; row < chunk.rows; row += rows, ++turn) {
        rows = walk.rows(step);
        step = walk.next(step);
        const Index going_on = walk.rows(step);
        lockstep.step([&](Index part) {
          const cpu::Range panels = plan_.split.panels(part);
          if (row == 0)
            own_cell.project(stage(own_cell, memory, part, walk, chunk), gates, chunk.rows, panels,
                             false);
          own_cell.advance(plan_.state, memory, turn, {gates[row], gates.pitch}, plan_.saves(),
                           rows, panels);
          if (going_on < rows) write_hy(turn + 1, {going_on, rows}, own_cell.columns(panels));
          if (row + rows == chunk.rows) deliver(own_cell, gates, panels, direction, walk, chunk);
        });
      }
    }
  }

  cpu::Matrix<std::byte> stage(const Cell& own_cell, std::byte* memory, Index part,
                               const Walk& walk, const Chunk& chunk) const {
    const cpu::Rows<std::byte> all{memory + plan_.staged_input, plan_.input_pitch};
    const auto staged =
        own_cell.input_rows({all[part * plan_.split.chunk_rows()], all.pitch}, chunk.rows);
    walk.for_each_run(chunk, [&, from = input()](const Run& run) {
      cpu::transfer(run.rows.of(staged), run.in(from), {run.rows.count, sizes_.input_of(layer_)});
    });
    return staged;
  }

  void deliver(const Cell& own_cell, cpu::Rows<std::byte> gates, cpu::Range panels, Index direction,
               const Walk& walk, const Chunk& chunk) const {
    const cpu::Range columns = own_cell.columns(panels);
    const auto copy = [&](const Matrices<std::byte>& to, Index group) {
      const auto from = cpu::dense_rows(gates.data + group * own_cell.group_bytes(), gates.pitch);
      walk.for_each_run(chunk, [&](const Run& run) {
        cpu::transfer(run.in(to).at(0, columns.begin), run.rows.of(from).at(0, columns.begin),
                      {run.rows.count, columns.size()});
      });
    };
    copy(output().from_column(direction * sizes_.hidden), plan_.saves() ? kH : 0);
    if (!plan_.saves()) return;
    for (const Kind kind : {kR, kZ, kN, kHn, kH})
      copy(bound_.output(ForwardPlan::kSaved + sizes_.saved(slot(direction), kind)), kind);
  }

  const ForwardPlan& plan_;
  const Sizes& sizes_;
  const Bound& bound_;
  std::byte* workspace_;
  Index layer_;
};

}  // namespace

ForwardPlan::ForwardPlan(Problem problem) : Problem(std::move(problem)), kernels(gate_kernels()) {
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
  prepared = workspace.add({sizes.directions, prepared_bytes});
  preparing_tasks = cpu::schedule(4 * sizes.directions * prepared_bytes, 0).tasks;
  split = Split(sizes, forms[0].recurrent, sizes.widest_input(), workspace);

  const Index activation_pitch = bytes_of(sizes.directions * sizes.hidden, sizes.dtype);
  activation_stack = sequence_stack(sizes, activation_pitch, sizes.dtype);
  for (Index i = 0; i < std::min<Index>(sizes.layers - 1, 2); ++i)
    activations.at(i) = workspace.add({sizes.rows, activation_pitch});

  WorkspaceLayout team(kForward);
  const Index padded = forms[0].recurrent.padded_width();
  state = StateLayout(split.slice_rows(), padded, team);
  gates_pitch =
      cpu::spread_pitch(bytes_of((saves() ? kGruSavedKinds : kGates) * padded, DType::f32));
  gates = team.add({split.chunk_rows(), gates_pitch});
  input_pitch = cpu::spread_pitch(bytes_of(sizes.widest_input(), DType::f32));
  staged_input = team.add({split.parts(), split.chunk_rows(), input_pitch});
  team_bytes = team.end();
  teams = workspace.add({split.teams(), team_bytes});
  workspace_bytes = workspace.bytes();
}

void run_cpu(const ForwardPlan& plan, const Launch& launch) {
  const Bound bound(kForward, plan, launch, plan.hx() + 1);
  for (Index layer = 0; layer < plan.sizes.layers; ++layer)
    Layer(plan, bound, WorkspaceLayout::start(launch.workspace), layer).run();
}

}  // namespace foothill::rnn
