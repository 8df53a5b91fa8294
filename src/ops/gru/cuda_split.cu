// Estimates each way to run a recurrence, in cycles of an H100, and keeps the cheapest.

#include "ops/gru/cuda_split.h"

#include <algorithm>
#include <limits>
#include <optional>

#include "cuda/launch.cuh"

namespace foothill::rnn {
namespace {

using cuda::gpu;
using cuda::kWarp;

/// Kernels count steps, samples and a row's values in 32 bits.
constexpr Index kMostOnChip = Index{1} << 28;
constexpr Index kLapRecords = 1024;
constexpr Index kMaxHidden = Index{1} << 24;

double rounds_cycles(const Sizes& sizes, CellShape shape) {
  const bool has_tensor_cores = sizes.dtype != DType::f32 || cuda::settings().allow_tf32;
  const double per_cycle = gpu().multiprocessors * (has_tensor_cores ? 600.0 : 70.0);
  const auto weights = static_cast<double>(kGates * sizes.hidden * sizes.hidden);
  const double product =
      8000 + weights * static_cast<double>(std::max<Index>(sizes.batch, 16)) / per_cycle;
  return static_cast<double>(sizes.steps) *
             (4000 + shape.sums * 200.0 + static_cast<double>(sizes.directions) * product) +
         12000;
}

double chip_cycles(const Sizes& sizes, CellShape shape, const GpuSplit& split) {
  const auto warps = static_cast<double>(ceil_div(Index{split.units} * split.slices, kWarp));
  const double per_sample = (shape.is_backward ? 6.0 : 4.0) * split.columns + 12;
  const double product = split.samples * std::max(warps / 4, 1.5) * per_sample;
  const double exchange =
      split.members == 1 ? 0 : 1500 + 4.0 * split.members + split.mailbox_words / 4.0;
  const auto waves =
      static_cast<double>(ceil_div(Index{split.teams} * split.members, gpu().multiprocessors));
  const double loading = warps * split.columns * 24 + (split.members == 1 ? 0 : 5000);
  return waves *
         (static_cast<double>(sizes.steps) * (400 + 12.0 * split.slices + product + exchange) +
          loading);
}

std::optional<GpuSplit> on_chip(const Sizes& sizes, CellShape shape, int columns, Index units) {
  const Index slices = ceil_div(sizes.hidden, columns);
  if (units * slices > kTeamThreads) return std::nullopt;
  const Index members = units >= sizes.hidden ? 1 : ceil_div(slices * columns, units);
  const Index room = gpu().multiprocessors / members / sizes.directions;
  if (room == 0 && members > 1) return std::nullopt;
  // Blocks that wait for no other may outnumber the multiprocessors.
  const Index spread = ceil_div(sizes.batch, std::max<Index>(room, 1));
  if (spread > slices && members > 1) return std::nullopt;

  GpuSplit split;
  split.samples = static_cast<int>(std::min(spread, slices));
  split.teams = static_cast<int>(sizes.directions * ceil_div(sizes.batch, split.samples));
  split.members = static_cast<int>(members);
  split.units = static_cast<int>(units);
  split.columns = columns;
  split.slices = static_cast<int>(slices);
  split.cells = split.samples * split.units;
  split.mailbox_words = split.samples * split.slices * shape.published * columns;
  split.by_members = SmallDivider(split.members);
  split.by_units = SmallDivider(split.units);
  split.by_cells = SmallDivider(split.cells);

  constexpr int kRecordFloats = sizeof(Record) / sizeof(float);
  split.partials = split.samples * split.slices * slice_pitch(shape, columns);
  // A warp's samples then start in different banks.
  split.partials_pitch =
      static_cast<int>(round_up(shape.sums * slices * units, kWarp) + shape.sums * units % kWarp);
  split.records = split.partials + split.samples * split.partials_pitch;
  const Index free_floats = gpu().shared_bytes / Index{sizeof(float)} - split.records -
                            Index{kCellStateFloats} * split.cells;
  split.lap_rounds =
      static_cast<int>(std::min({free_floats / (Index{2} * kRecordFloats * split.cells),
                                 sizes.steps + 1, std::max<Index>(kLapRecords / split.cells, 2)}));
  if (split.lap_rounds < 1) return std::nullopt;
  split.cell_states = split.records + 2 * kRecordFloats * split.lap_rounds * split.cells;
  split.shared_bytes = bytes_of(split.cell_states + kCellStateFloats * split.cells, DType::f32);
  // Threads beyond those with weights help at the end of a lap.
  split.threads = cuda::threads_for(
      std::max<Index>(units * slices, std::min(split.lap_rounds * split.cells, kTeamThreads / 2)),
      kTeamThreads);
  return split;
}

GpuSplit cheapest(const Sizes& sizes, CellShape shape) {
  GpuSplit best;
  if (sizes.batch == 0 || sizes.hidden == 0 || std::max(sizes.steps, sizes.batch) > kMostOnChip)
    return best;
  double least = rounds_cycles(sizes, shape);
  for (const int columns : kTeamColumns) {
    for (const Index units : {sizes.hidden, Index{4}, Index{8}, Index{12}, Index{16}, Index{24},
                              Index{32}, Index{48}, Index{64}}) {
      const std::optional<GpuSplit> split =
          on_chip(sizes, shape, columns, std::min(units, sizes.hidden));
      if (const double cycles = split ? chip_cycles(sizes, shape, *split) : least;
          split && cycles < least) {
        least = cycles;
        best = *split;
      }
    }
  }
  return best;
}

}  // namespace

GpuSplit::GpuSplit(const Contract& op, WorkspaceLayout& workspace, const Sizes& sizes,
                   CellShape shape, Index staged_weights_bytes) {
  if (sizes.hidden > kMaxHidden)
    op.refuse("the hidden size is {}, but may be at most {} on a GPU", sizes.hidden, kMaxHidden);
  *this = cheapest(sizes, shape);
  if (is_on_chip()) {
    mailboxes = workspace.add({members > 1 ? mailbox_bytes() : 0});
    return;
  }
  states =
      workspace.add({kCellStateFloats, sizes.directions, sizes.batch, sizes.hidden, sizeof(float)});
  for (Index d = 0; d < sizes.directions; ++d) {
    sums[d] = workspace.add({sizes.batch, round_up(shape.sums * sizes.hidden, 8), sizeof(float)});
    published[d] = workspace.add(
        {sizes.batch, round_up(shape.published * sizes.hidden, 8), bytes_of(1, sizes.dtype)});
    staged_weights[d] = workspace.add({staged_weights_bytes});
  }
}

}  // namespace foothill::rnn
