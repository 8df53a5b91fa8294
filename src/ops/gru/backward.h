#pragma once

#include <array>

#include "ops/gru/gates.h"
#include "ops/gru/split.h"

// A layer's backward pass first runs the recurrence, which leaves the gradients of the gates for
// every row. The gradients of its input and of its parameters are then products of those.

namespace foothill::rnn {

struct BackwardPlan : BackwardProblem {
  /// The rows of a product that one task takes, and the depth that it takes at once.
  static constexpr Index kTaskRows = 96;
  static constexpr Index kTaskDepth = 256;

  BackwardPlan() = default;
  explicit BackwardPlan(Problem problem);

  const cpu::Factor& input_factor(Index layer) const { return input_factors[layer == 0 ? 0 : 1]; }
  Index group_bytes() const { return bytes_of(recurrent.padded_width(), DType::f32); }

  cpu::Factor recurrent;
  std::array<cpu::Factor, 2> input_factors;  ///< Of the first layer, and of the others.
  cpu::Factor plain;                         ///< For rows of f32 in the workspace.
  GateKernels kernels{};
  Split split;
  Index workers = 0;  ///< Of the steps that are not recurrent.

  // Places in the workspace. Those in arrays are by direction.
  std::array<Index, 2> packed_recurrent{};
  std::array<Index, 2> packed_input{};
  std::array<Index, 2> gates{};
  Index gates_pitch = 0;
  Index wide_input = 0;  ///< The layer's input, as f32.
  Index grad_input = 0;  ///< Its gradient, for the layer below.
  Index input_pitch = 0;
  Index carries = 0;
  Index staged_grads = 0;
  Index state_pitch = 0;
  Index worker_results = 0;
  Index result_rows = 0;
  Index worker_gates = 0;

  std::size_t workspace_bytes = 0;
};

/// What the stages of one layer share.
struct BackwardLayer {
  const BackwardPlan& plan;
  const Bound& bound;
  std::byte* workspace;
  Index layer;

  const Sizes& sizes() const { return plan.sizes; }
  Index slot(Index direction) const { return layer * sizes().directions + direction; }
  bool wants_grad_input() const {
    return layer > 0 || bound.output(BackwardPlan::kGradX).data != nullptr;
  }
  cpu::Rows<std::byte> gates(Index direction, Group group) const {
    return {workspace + plan.gates.at(direction) + group * plan.group_bytes(), plan.gates_pitch};
  }
};

void run_recurrence(const BackwardLayer& layer);
void run_products(const BackwardLayer& layer);

void run_cpu(const BackwardPlan& plan, const Launch& launch);

}  // namespace foothill::rnn
