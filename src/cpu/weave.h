#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "cpu/rows.h"

namespace foothill::cpu {

/// Where the units of a dense row come from: they are taken in turn from `ways` strided sequences.
/// One way is a gather; more are an interleave. Distances are in bytes.
struct WeavePattern {
  Index unit = 1;
  Index stride = 1;  ///< Between the units of one way.
  Index ways = 1;
  Index way_stride = 0;
  Index first_way = 0;

  Index source_offset(Index position) const {
    const Index turn = position + first_way;
    return turn % ways * way_stride + turn / ways * stride;
  }
};

/// Rows of `zeros_before` zero units, `count` woven ones and `zeros_after` zero ones.
struct WeaveRows {
  Target target;  ///< It may stream only where Weave::whole_vectors() holds.
  std::span<const std::byte* const> sources;  ///< One per row; null makes the whole row zero.
  const std::byte* source_end = nullptr;      ///< Nothing from here on may be read.
  Index count = 0;
  Index zeros_before = 0;
  Index zeros_after = 0;
  Index lookahead = 0;      ///< Where to start prefetching, from each source; 0 for nowhere.
  bool may_overrun = true;  ///< By a vector's width past each row, which is faster for short rows.
};

/// The shuffles that make one vector of the row from a few windows of the source.
struct WeaveSteps {
  static constexpr int kMaxWindows = 8;
  static constexpr std::uint8_t kNotHere = 0x80;

  int windows = 0;       ///< Zero when units are copied one by one.
  Index lane_bytes = 0;  ///< 4 or 1.
  Index width = 0;       ///< Of a window.
  Index units = 0;       ///< That one step makes.
  Index advance = 0;     ///< Of the source, in one step.
  Index reach = 0;       ///< The end of the furthest window.
  std::array<Index, kMaxWindows> window_offsets;
  /// For each window and each lane of the result, the lane to take, padded to `lane_bytes`.
  alignas(kLineBytes) std::array<std::array<std::uint8_t, kMaxVectorBytes>, kMaxWindows> picks;
};

/// Gathers and interleaves with vector shuffles, whatever the unit's size.
class Weave {
 public:
  /// `total_units` is about how many will be woven, and decides whether shuffles are worth finding.
  Weave(const WeavePattern& pattern, Index total_units);

  /// Whether `count` units are made of whole vector stores.
  bool whole_vectors(Index count) const {
    if (!shuffles()) return pattern_.unit % kLineBytes == 0;
    return steps_.units * pattern_.unit == steps_.width && (count & (steps_.units - 1)) == 0;
  }

  /// Whether rows of `count` units are best woven into a scratch buffer, which they may overrun.
  bool prefers_scratch(Index count) const {
    return shuffles() && !whole_vectors(count) && count * pattern_.unit < kMaxBlockBytes;
  }

  bool shuffles() const { return steps_.windows > 0; }

  void run(const WeaveRows& rows) const { kernel_(pattern_, steps_, rows); }

  using Kernel = void (*)(const WeavePattern&, const WeaveSteps&, const WeaveRows&);

 private:
  WeaveSteps steps_;
  Kernel kernel_;
  WeavePattern pattern_;
};

}  // namespace foothill::cpu
