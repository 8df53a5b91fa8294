#pragma once

#include <array>

#include "ops/gru/cuda_call.cuh"
#include "ops/gru/cuda_split.h"

// The recurrence of one layer, forward or backward. In each round, every unit of every sample takes
// its sums of the last round's published values times the hidden weights, and publishes anew.
//
// A Cell is the arguments of one direction, with:
//   kShape    its CellShape
//   weights   the View of the hidden weights
//   inputs    f32 [row][kShape.inputs][hidden], which do not depend on the state
//   start(sample, unit, hidden), which gives a CellState
//   advance(record, sums, state), which turns inputs into results and gives what to publish
//   write_results(turn, values)
//   finish(sample, unit, hidden, state)

namespace foothill::rnn {

/// One unit in one round.
struct Turn {
  Index sample;
  int unit;
  int hidden;
  StepRows step;  ///< With no samples in a round that has no step.

  FOOTHILL_DEVICE bool has_step() const { return sample < step.samples; }
  FOOTHILL_DEVICE Index row() const { return step.first_row + sample; }
};

template <class Cell>
struct Recurrence {
  using Sums = std::array<float, Cell::kShape.sums>;
  using Published = std::array<float, Cell::kShape.published>;

  std::array<Cell, 2> cells;
  Steps steps;
  int hidden;
  int directions;
  GpuSplit split;
  std::byte* memory;  ///< That of the split's places.

  /// There is one more round than there are steps.
  FOOTHILL_DEVICE Turn turn(int direction, Index round, Index sample, int unit) const {
    const Index number = round - (Cell::kShape.is_backward ? 0 : 1);
    if (number < 0 || number >= steps.count) return {sample, unit, hidden, {}};
    return {
        sample, unit, hidden,
        steps[(direction == 1) == Cell::kShape.is_backward ? number : steps.count - 1 - number]};
  }

  FOOTHILL_DEVICE const float* input(int direction, const Turn& at, int i) const {
    return cells[direction].inputs + at.row() * input_pitch(Cell::kShape, hidden) +
           (i * hidden + at.unit);
  }
};

}  // namespace foothill::rnn
