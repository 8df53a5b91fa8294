#pragma once

#include <array>
#include <vector>

#include "ops/gru/cell.h"
#include "ops/gru/split.h"

namespace foothill::rnn {

struct ForwardPlan : ForwardProblem {
  ForwardPlan() = default;
  explicit ForwardPlan(Problem problem);

  std::vector<CellForm> forms;  ///< By slot.
  GateKernels kernels{};
  Split split;

  // Places in the workspace.
  std::array<Index, 2> activations{};
  Stack activation_stack;
  Index teams = 0;
  Index team_bytes = 0;

  // Places in a team's memory.
  Index prepared = 0;
  StateLayout state;
  Index gates = 0;
  Index gates_pitch = 0;
  Index staged_input = 0;  ///< Each part has its own copy of a chunk's input.
  Index input_pitch = 0;

  std::size_t workspace_bytes = 0;
};

void run_cpu(const ForwardPlan& plan, const Launch& launch);

}  // namespace foothill::rnn
