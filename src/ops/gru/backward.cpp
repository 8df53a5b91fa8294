#include "ops/gru/backward.h"

#include <algorithm>

#include "foothill/cpu.h"

namespace foothill::rnn {
namespace {

/// Packs one share of a layer's weights, with their gates in the order of Group.
void pack_weights(const BackwardLayer& at, Index worker) {
  const Index hidden = at.sizes().hidden;
  const Index padded = at.plan.recurrent.padded_width();
  const auto pack = [&](const cpu::Factor& factor, Index place,
                        const cpu::Matrix<const std::byte>& weights,
                        std::array<Kind, kGates> order) {
    for (Index i = 0; i < kGates; ++i) {
      factor.pack(at.workspace + place, cpu::share(factor.panels(), at.plan.workers, worker),
                  weights.at(order.at(i) * hidden, 0), hidden, {i * padded, (i + 1) * padded});
    }
  };
  for (Index direction = 0; direction < at.sizes().directions; ++direction) {
    pack(at.plan.recurrent, at.plan.packed_recurrent.at(direction),
         at.bound.param(at.slot(direction), kHiddenWeights), {kR, kZ, kN});
    if (!at.wants_grad_input()) continue;
    pack(at.plan.input_factor(at.layer), at.plan.packed_input.at(direction),
         at.bound.param(at.slot(direction), kInputWeights), {kN, kR, kZ});
  }
}

/// Widens one share of a layer's input: x, or the saved states of the layer below.
void widen_input(const BackwardLayer& at, Index worker) {
  const Sizes& sizes = at.sizes();
  const cpu::Range rows = cpu::share(sizes.rows, at.plan.workers, worker);
  if (rows.size() == 0) return;
  const auto wide =
      cpu::dense_rows(at.workspace + at.plan.wide_input, at.plan.input_pitch).at(rows.begin, 0);
  const auto copy = [&](Index input, Index column, Index width) {
    for_each_batch_run(sizes, rows, [&, from = at.bound.input(input)](const Run& run) {
      cpu::transfer(run.rows.of(wide).at(0, column), run.in(from), {run.rows.count, width});
    });
  };
  if (at.layer == 0) copy(Problem::kX, 0, sizes.input);
  for (Index direction = 0; at.layer > 0 && direction < sizes.directions; ++direction) {
    copy(at.plan.saved(at.slot(direction) - sizes.directions, kH), direction * sizes.hidden,
         sizes.hidden);
  }
  const cpu::Factor& factor = at.plan.input_factor(at.layer);
  cpu::transfer(wide.at(0, factor.width()), {},
                {rows.size(), factor.padded_width() - factor.width()});
}

}  // namespace

BackwardPlan::BackwardPlan(Problem problem)
    : BackwardProblem{std::move(problem)},
      plain(cpu::Factor::padded_rows()),
      kernels(gate_kernels()) {
  const Index padded = round_up(sizes.hidden, plain.lanes());
  const auto factor = [&](Index width) {
    return cpu::Factor::packed(sizes.dtype, kGates * padded, {width}, false);
  };
  recurrent = factor(sizes.hidden);
  input_factors = {factor(sizes.input), factor(sizes.input_of(sizes.layers - 1))};

  WorkspaceLayout workspace(kBackward);
  gates_pitch = cpu::spread_pitch(kGroups * group_bytes());
  for (Index direction = 0; direction < sizes.directions; ++direction) {
    packed_recurrent.at(direction) = workspace.add({recurrent.packed_bytes()});
    packed_input.at(direction) =
        workspace.add({std::max(input_factors[0].packed_bytes(), input_factors[1].packed_bytes())});
    gates.at(direction) = workspace.add({sizes.rows, gates_pitch});
  }
  input_pitch =
      cpu::spread_pitch(bytes_of(std::max(sizes.widest_input(), sizes.hidden), DType::f32));
  wide_input = workspace.add({sizes.rows, input_pitch});
  if (sizes.layers > 1) grad_input = workspace.add({sizes.rows, input_pitch});
  workers = std::min<Index>(cpu::schedule(2 * workspace.end(), 0).tasks, cpu::num_threads());

  split = Split(sizes, recurrent, 0, 0, workspace);
  state_pitch = cpu::spread_pitch(group_bytes());
  carries = workspace.add({split.teams(), split.slice_rows(), state_pitch});
  staged_grads = workspace.add({split.teams(), split.chunk_rows(), state_pitch});
  result_rows = std::min(kTaskRows, std::max(sizes.rows, sizes.hidden));
  worker_results = workspace.add({workers, result_rows, input_pitch});
  worker_gates = workspace.add({workers, kTaskDepth, bytes_of(kTaskRows, DType::f32)});
  workspace_bytes = workspace.bytes();
}

void run_cpu(const BackwardPlan& plan, const Launch& launch) {
  const Bound bound(kBackward, plan, launch);
  for (Index layer = plan.sizes.layers - 1; layer >= 0; --layer) {
    const BackwardLayer at{plan, bound, WorkspaceLayout::start(launch.workspace), layer};
    cpu::parallel_for(plan.workers, plan.workers, [&](Index begin, Index end) {
      for (Index worker = begin; worker < end; ++worker) {
        widen_input(at, worker);
        pack_weights(at, worker);
      }
    });
    run_recurrence(at);
    run_products(at);
  }
}

}  // namespace foothill::rnn
