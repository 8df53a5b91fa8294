#include "ops/gru/split.h"

#include <algorithm>
#include <cmath>

#include "foothill/cpu.h"

namespace foothill::rnn {
namespace {

constexpr Index kMaxSliceRows = 128;

// Enough rows for a product to pay for fetching its weights.
constexpr Index kChunkRows = 96;

// Of all the teams together, unless each has a direction of its own.
constexpr Index kMaxCopiesBytes = Index{32} << 20;

// A pipeline waits for its first chunk.
constexpr Index kPipelinedChunkRows = 16;

// Rough costs, in cycles, for cores that may be on different dies.
constexpr double kForkAndJoin = 8000;
constexpr double kStep = 250;
constexpr double kMeeting = 2500;
constexpr double kLineFromAnotherCore = 10;
constexpr double kGatesPerVector = 25;
constexpr double kOwnCacheBytesPerCycle = 44;
constexpr double kSharedCacheBytesPerCycle = 16;
constexpr double kFirstUseBytesPerCycle = 10;

struct Option {
  Index slices;
  Index teams = 1;
  Index parts = 1;
  bool pipelined = false;
};

double cycles(const Sizes& sizes, const cpu::Factor& recurrent, Index input_depth, Option option) {
  const auto real = [](Index value) { return static_cast<double>(value); };
  const double steps = real(std::max<Index>(sizes.steps, 1));
  const double rows = std::max(std::ceil(real(sizes.rows) / steps / real(option.slices)), 1.0);
  const Index sharers = option.pipelined ? 1 : option.parts;
  const double units =
      real(recurrent.padded_columns({0, ceil_div(recurrent.panels(), sharers)}).size());
  const double vectors = rows * units / real(recurrent.lanes());
  const double per_depth = vectors * kGates / 2;
  const double bytes_per_depth = units * kGates * real(bytes_of(1, recurrent.dtype()));

  const double weights = bytes_per_depth * real(sizes.hidden);
  const double cached = std::min(weights, 0.75 * real(cpu::own_cache_bytes()));
  const double fetching =
      cached / kOwnCacheBytesPerCycle + (weights - cached) / kSharedCacheBytesPerCycle;
  double recurring =
      kStep + std::max(fetching, per_depth * real(sizes.hidden)) + vectors * kGatesPerVector;
  // The first use of the weights is spread over the steps.
  const double first_use = bytes_per_depth / kFirstUseBytesPerCycle / steps;
  recurring += real(sizes.hidden) * first_use;
  const double projecting = real(input_depth) * (per_depth + first_use);
  if (sharers > 1) recurring += kMeeting + rows * real(sizes.hidden) / 16 * kLineFromAnotherCore;

  double job = steps * (recurring + projecting);
  if (option.pipelined) {
    const double chunks = std::ceil(steps * std::min(rows / kPipelinedChunkRows, 1.0));
    recurring += rows * units * kGates / 16 * kLineFromAnotherCore;
    job = steps * (std::max(recurring, projecting) + std::min(recurring, projecting) / chunks) +
          chunks * kMeeting;
  }
  return real(ceil_div(option.slices * sizes.directions, option.teams)) * job +
         (option.teams * option.parts > 1 ? kForkAndJoin : 0);
}

Option cheapest(const Sizes& sizes, const cpu::Factor& recurrent, Index input_depth,
                Index copied_bytes) {
  const Index fewest_slices = ceil_div(sizes.batch, kMaxSliceRows);
  Option best{fewest_slices};
  const Index threads = cpu::num_threads();
  if (sizes.batch == 0 || threads == 1) return best;
  double least = cycles(sizes, recurrent, input_depth, best);
  const auto consider = [&](const Option& option) {
    if (const double cost = cycles(sizes, recurrent, input_depth, option); cost < least) {
      least = cost;
      best = option;
    }
  };
  for (Index teams = threads; teams > 0 && least > kForkAndJoin; teams /= 2) {
    const Index wanted = round_up(fewest_slices * sizes.directions, teams);
    const Index slices = std::min(ceil_div(wanted, sizes.directions), sizes.batch);
    const Index busy = std::min(teams, slices * sizes.directions);
    if (busy > sizes.directions && copied_bytes > kMaxCopiesBytes / busy) continue;
    for (Index parts = std::min(threads / teams, recurrent.panels()); parts > 0; parts /= 2)
      consider({slices, busy, parts});
    if (input_depth > 0 && threads / teams > 1) consider({slices, busy, 2, true});
  }
  return best;
}

}  // namespace

Split::Split(const Sizes& sizes, const cpu::Factor& recurrent, Index input_depth,
             Index copied_bytes, WorkspaceLayout& workspace)
    : panels_(recurrent.panels()) {
  const Option best = cheapest(sizes, recurrent, input_depth, copied_bytes);
  slices_ = best.slices;
  teams_ = best.teams;
  parts_ = best.parts;
  pipelined_ = best.pipelined;
  slice_rows_ = slices_ == 0 ? 0 : ceil_div(sizes.batch, slices_);
  chunk_rows_ =
      std::min(std::max(pipelined_ ? kPipelinedChunkRows : kChunkRows, slice_rows_), sizes.rows);
  progress_ = workspace.add({teams_, parts_, sizeof(cpu::Lockstep::Part)});
}

Slice Split::slice(const Sizes& sizes, Index i) const {
  // Packed samples are sorted by length, so taking turns shares out the work evenly.
  if (sizes.packed) return {i, slices_, ceil_div(sizes.batch - i, slices_)};
  const Index least = sizes.batch / slices_;
  const Index longer = sizes.batch % slices_;
  return {i * least + std::min(i, longer), 1, least + (i < longer ? 1 : 0)};
}

}  // namespace foothill::rnn
