#include "ops/gru/split.h"

#include <algorithm>

#include "foothill/cpu.h"

namespace foothill::rnn {
namespace {

constexpr Index kMaxSliceRows = 128;

// Enough rows for a product to pay for fetching its weights.
constexpr Index kChunkRows = 96;

// Rough costs, in cycles.
constexpr double kForkAndJoin = 6000;
constexpr double kStep = 250;
constexpr double kMeeting = 500;
constexpr double kLineFromAnotherCore = 10;
constexpr double kGatesPerVector = 25;
constexpr double kOwnCacheBytesPerCycle = 32;
constexpr double kSharedCacheBytesPerCycle = 14;

struct Option {
  Index slices;
  Index teams;
  Index parts;
};

double cycles(const Sizes& sizes, const cpu::Factor& recurrent, Index other_depth, Option option) {
  const auto real = [](Index value) { return static_cast<double>(value); };
  const double rows =
      real(ceil_div(ceil_div(sizes.rows, std::max<Index>(sizes.steps, 1)), option.slices));
  const double units =
      real(recurrent.columns({0, ceil_div(recurrent.panels(), option.parts)}).size());
  const double vectors = rows * units / real(recurrent.lanes());

  const double weights = units * kGates * real(bytes_of(sizes.hidden, recurrent.dtype()));
  const double cached = std::min(weights, 0.75 * real(cpu::own_cache_bytes()));
  const double fetching =
      cached / kOwnCacheBytesPerCycle + (weights - cached) / kSharedCacheBytesPerCycle;
  const double per_depth = vectors * kGates / 2;
  double step = kStep + std::max(fetching, per_depth * real(sizes.hidden)) +
                per_depth * real(other_depth) + vectors * kGatesPerVector;
  if (option.parts > 1) step += kMeeting + rows * real(sizes.hidden) / 16 * kLineFromAnotherCore;

  const double jobs = real(ceil_div(option.slices * sizes.directions, option.teams));
  return jobs * real(sizes.steps) * step + (option.teams * option.parts > 1 ? kForkAndJoin : 0);
}

}  // namespace

Split::Split(const Sizes& sizes, const cpu::Factor& recurrent, Index other_depth,
             WorkspaceLayout& workspace)
    : panels_(recurrent.panels()) {
  Option best{ceil_div(sizes.batch, kMaxSliceRows), 1, 1};
  const Index threads = cpu::num_threads();
  if (sizes.batch > 0 && threads > 1) {
    const Index fewest_slices = best.slices;
    double least = cycles(sizes, recurrent, other_depth, best);
    for (Index teams = threads; teams > 0; teams /= 2) {
      const Index wanted = round_up(fewest_slices * sizes.directions, teams);
      const Index slices = std::min(ceil_div(wanted, sizes.directions), sizes.batch);
      const Index busy = std::min(teams, slices * sizes.directions);
      for (Index parts = std::min(threads / teams, panels_); parts > 0; parts /= 2) {
        const Option option{slices, busy, parts};
        if (const double cost = cycles(sizes, recurrent, other_depth, option); cost < least) {
          least = cost;
          best = option;
        }
      }
    }
  }
  slices_ = best.slices;
  teams_ = best.teams;
  parts_ = best.parts;
  slice_rows_ = slices_ == 0 ? 0 : ceil_div(sizes.batch, slices_);
  chunk_rows_ = std::min(std::max(kChunkRows, slice_rows_), sizes.rows);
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
