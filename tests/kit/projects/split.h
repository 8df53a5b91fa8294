#pragma once

#include <cstdint>

// What several of these projects share: equal shares for the cores, in tiles.

struct Split {
  int64_t total;
  int64_t per_core;

  static constexpr int32_t kTile = 2048;

  /// Shares are whole repeats of any type.
  template <class Context>
  static Split among(int64_t cores, int64_t total, Context* context) {
    const int64_t per_core = (total / cores / 256 + 1) * 256;
    context->SetBlockDim((total + per_core - 1) / per_core);
    return {total, per_core};
  }

  /// Calls `visit(first, count)`.
  template <class Visit>
  void for_each_tile(int64_t core, const Visit& visit) const {
    const int64_t end = (core + 1) * per_core < total ? (core + 1) * per_core : total;
    for (int64_t first = core * per_core; first < end; first += kTile)
      visit(first, static_cast<int32_t>(end - first < kTile ? end - first : kTile));
  }
};
