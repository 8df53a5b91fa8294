#pragma once

#include <array>
#include <cstddef>

#include "cpu/copy.h"
#include "cpu/parallel.h"
#include "cpu/rows.h"

namespace foothill::cpu {

/// The right factor of a product is cut into panels of this many vectors.
inline constexpr int kPanelVectors = 3;

/// The tile of a product that stays in registers: out = left * right + addend.
struct MicroTile {
  Grid<const std::byte> left;
  const std::byte* right;
  Index right_step;              ///< From one step of the depth to the next, in the outer form.
  Index right_pitch;             ///< Between panels; in the dot form, between columns.
  Index depth;                   ///< In steps.
  Rows<const std::byte> addend;  ///< Null for none.
  Rows<std::byte> out;
  Index vector_stride;  ///< In `out` and `addend`, within a panel.
  Index panel_stride;
  Index columns;  ///< In the dot form. It fills the rest of each four with copies of the last.
  const std::byte* ahead;  ///< One line from here on is prefetched at each step.
  Index ahead_step;
};

/// One template, compiled for each shape of tile. A sum's order does not depend on the shape.
///
/// In the outer form a vector runs along a row of the right factor. In the dot form it runs along
/// the depth, so that a transposed right factor is read where it lies.
struct Microkernels {
  using Kernel = void (*)(const MicroTile&);
  static constexpr int kMaxRows = 8;
  static constexpr std::array kVectorCounts{1, 2, 3, 6, 12};

  Index lanes;
  DType left_dtype;
  Index depth_per_step;  ///< Of the outer form. Two makes each lane a pair of bf16.
  Index outer_rows;      ///< The most rows that a tile of one panel may have.
  Index dot_rows;
  /// By rows less one, then by position in kVectorCounts. Null where the registers would not do.
  std::array<std::array<Kernel, kVectorCounts.size()>, kMaxRows> outer;
  /// By rows less one. Each takes any number of columns.
  std::array<Kernel, kMaxRows> dot;
};

/// Calls `visit(first row, rows)` for tiles of nearly equal height, since a short one is slow.
template <class Visit>
void for_each_row_tile(Range rows, Index most, const Visit& visit) {
  for (Index first = rows.begin; first < rows.end;) {
    const Index left = rows.end - first;
    const Index height = left <= most ? left : (left < 2 * most ? left / 2 : most);
    visit(first, height);
    first += height;
  }
}

/// For a left factor of f32.
const Microkernels& microkernels(DType right);

/// The outer form for two factors of bf16, or null if this CPU has no instruction for it.
const Microkernels* bf16_dot_microkernels();

}  // namespace foothill::cpu
