#pragma once

#include <algorithm>

#include "cpu/copy.h"

namespace foothill::cpu {

/// Numbers the tiles of equal planes in row-major order, so that threads can share them out.
struct Tiling {
  TileSize plane;
  TileSize tile;

  Index across() const { return ceil_div(plane.columns, tile.columns); }
  Index per_plane() const { return ceil_div(plane.rows, tile.rows) * across(); }

  /// Calls `enter(plane number)` on reaching each plane, and `visit(row, column, size)` for each
  /// tile in [begin, end).
  template <class Enter, class Visit>
  void walk(Index begin, Index end, const Enter& enter, const Visit& visit) const {
    Index number = 0;
    Index row = 0;
    Index column = 0;
    if (begin > 0) {
      number = begin / per_plane();
      row = begin % per_plane() / across() * tile.rows;
      column = begin % across() * tile.columns;
    }
    for (Index next = begin; next < end; ++next) {
      if (next == begin || (row == 0 && column == 0)) enter(number);
      visit(row, column,
            TileSize{std::min(tile.rows, plane.rows - row),
                     std::min(tile.columns, plane.columns - column)});
      column += tile.columns;
      if (column < plane.columns) continue;
      column = 0;
      row += tile.rows;
      if (row < plane.rows) continue;
      row = 0;
      ++number;
    }
  }
};

}  // namespace foothill::cpu
