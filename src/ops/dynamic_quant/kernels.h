#pragma once

#include <cstdint>

#include "cpu/machine.h"
#include "cpu/port.h"

namespace foothill {

/// The span of the quantised dtype.
struct CodeRange {
  float least = 0;
  float most = 0;
  bool symmetric = true;
};

/// A float's bits, changed so that integers compare as the floats do. NaNs come out as the greatest
/// or least of all, so that a minimum and a maximum never lose one.
using RangeKey = std::int32_t;

/// Arrays with one entry per set of elements, padded to whole blocks.
struct SetRanges {
  RangeKey* least;
  RangeKey* most;  ///< Of the magnitudes, when symmetric.
};

struct SetScales {
  /// Marks a set whose 1 / scale is too extreme, or too inexact, to use.
  static constexpr float kMustDivide = -1;

  float* scale;
  float* offset;
  float* multiplier;  ///< 1 / scale, or kMustDivide.
};

/// How many rows the kernel that measures columns takes together.
inline constexpr Index kRowsAtOnce = 4;

struct QuantTile {
  cpu::Rows<const std::byte> x;
  cpu::TileSize size;
  /// Null, or per column in the dtype of x where sets are rows, or per row in f32 where they are
  /// columns.
  const std::byte* smooth = nullptr;
  cpu::Lookahead ahead;  ///< With an offset of 0, nothing is prefetched.
};

/// The kernels for sets that are a tile's rows, or else its columns.
struct QuantKernels {
  /// Widens the ranges to take in the tile.
  void (*measure)(const QuantTile&, SetRanges) = nullptr;
  void (*choose_scales)(SetRanges, Index count, CodeRange, SetScales) = nullptr;
  void (*encode)(const QuantTile&, SetScales, CodeRange, const cpu::Target& codes) = nullptr;
  /// If not 0, each run of this many column sets is kept as its even ones and then its odd ones.
  Index split_run = 0;
};

struct QuantVariant {
  DType x;
  DType codes;
  bool by_column;
  bool symmetric;
};

QuantKernels dynamic_quant_cpu(const QuantVariant& variant);

}  // namespace foothill
