#pragma once

#include <array>

#include "core/workspace_layout.h"
#include "ops/gru/problem.h"

namespace foothill::rnn {

inline constexpr int kTeamThreads = 512;

/// How many columns of each gate's weights a thread may keep.
inline constexpr std::array kTeamColumns{8, 16, 32};

/// The rounds whose inputs are in shared memory, or on their way there.
inline constexpr int kInputRounds = 4;

inline constexpr int kCellStateFloats = 5;

/// How many values each unit takes and gives in a round.
struct CellShape {
  bool is_backward;
  int inputs;
  int sums;
  int published;
};

/// In floats.
constexpr int input_pitch(CellShape shape, int hidden) {
  return (shape.inputs * hidden + 7) / 8 * 8;
}

/// How a GPU runs a layer's recurrence. On the chip, a team of blocks takes one direction of some
/// samples through all steps, with a share of the units for each block. Otherwise each round is a
/// product and a kernel.
struct GpuSplit {
  GpuSplit() = default;
  GpuSplit(const Contract& op, WorkspaceLayout& workspace, const Sizes& sizes, CellShape shape,
           Index staged_weights_bytes);

  bool is_on_chip() const { return teams > 0; }
  Index mailbox_bytes() const { return bytes_of(Index{2} * teams * vector_floats, DType::f32); }

  int teams = 0;
  int members = 0;  ///< Of a team.
  int samples = 0;  ///< Of a team.
  int units = 0;    ///< Of a block.
  int columns = 0;  ///< Of a thread.
  int slices = 0;   ///< The threads of a unit.
  int vector_floats = 0;
  int partials_pitch = 0;
  Index shared_bytes = 0;

  // Places in the workspace. Those in arrays are by direction.
  Index mailboxes = 0;
  Index states = 0;
  std::array<Index, 2> sums{};
  std::array<Index, 2> published{};
  std::array<Index, 2> staged_weights{};
};

}  // namespace foothill::rnn
