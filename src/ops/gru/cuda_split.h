#pragma once

#include <array>

#include "core/workspace_layout.h"
#include "ops/gru/problem.h"

namespace foothill::rnn {

inline constexpr int kTeamThreads = 512;

/// How many columns of each gate's weights a thread may keep.
inline constexpr std::array kTeamColumns{8, 16, 32};

inline constexpr int kCellStateFloats = 5;

/// The first is what the steps carry. The others are biases, or the sums of their gradients.
using CellState = std::array<float, kCellStateFloats>;

using CellValues = std::array<float, 6>;

/// A unit's inputs to a round, and then its results. With an odd number of words, as a state has, a
/// warp's records lie in different banks.
struct Record {
  CellValues values;
  bool has_step;
};

/// Divides a number whose product with the divisor is below 2^32.
class SmallDivider {
 public:
  SmallDivider() = default;
  explicit SmallDivider(int divisor) : magic_(((std::uint64_t{1} << 32) - 1) / divisor + 1) {}

  constexpr int operator()(int dividend) const {
    return static_cast<int>(static_cast<unsigned>(dividend) * magic_ >> 32);
  }

 private:
  std::uint64_t magic_ = 0;
};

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

/// Of what a slice multiplies by, in floats. The gap puts a warp's slices in different banks.
constexpr int slice_pitch(CellShape shape, int columns) { return shape.published * columns + 4; }

/// How a GPU runs a layer's recurrence. On the chip, a team of blocks takes one direction of some
/// samples through all steps, with a share of the units for each block. Otherwise each round is a
/// product and a kernel.
struct GpuSplit {
  GpuSplit() = default;
  GpuSplit(const Contract& op, WorkspaceLayout& workspace, const Sizes& sizes, CellShape shape,
           Index staged_weights_bytes);

  bool is_on_chip() const { return teams > 0; }
  Index mailbox_bytes() const { return bytes_of(Index{2} * teams * mailbox_words, DType::f32); }

  int teams = 0;
  int members = 0;  ///< Of a team.
  int samples = 0;  ///< Of a team.
  int units = 0;    ///< Of a block.
  int columns = 0;  ///< Of a thread.
  int slices = 0;   ///< The threads of a unit.
  int cells = 0;    ///< Of a block.
  int threads = 0;
  int lap_rounds = 0;
  int mailbox_words = 0;
  SmallDivider by_members;
  SmallDivider by_units;
  SmallDivider by_cells;

  // Places in shared memory, in floats. The vectors come first.
  int partials = 0;
  int partials_pitch = 0;
  int records = 0;
  int cell_states = 0;
  Index shared_bytes = 0;

  // Places in the workspace. Those in arrays are by direction.
  Index mailboxes = 0;
  Index states = 0;
  std::array<Index, 2> sums{};
  std::array<Index, 2> published{};
  std::array<Index, 2> staged_weights{};
};

}  // namespace foothill::rnn
