#pragma once

#include <cstddef>

#include "core/arithmetic.h"
#include "foothill/tensor.h"

namespace foothill::cpu {

/// Rows and columns in memory, with their strides in bytes.
template <class Byte>
struct Grid {
  Byte* data;
  Index row_stride;
  Index column_stride;

  Grid at(Index row, Index column) const {
    return {data + row * row_stride + column * column_stride, row_stride, column_stride};
  }
  Grid transposed() const { return {data, column_stride, row_stride}; }
};

struct TileSize {
  Index rows = 1;
  Index columns = 1;

  bool operator==(const TileSize&) const = default;
};

/// Copies elements of `width` bytes between any two grids. It writes no other byte, but may read
/// the gaps between the source's elements.
void copy_tile(Grid<std::byte> destination, Grid<const std::byte> source, TileSize size,
               Index width);

inline constexpr Index kMaxZeroedWidth = 1024;

void zero_tile(Grid<std::byte> destination, TileSize size, Index width);

/// Copies between two views of one dtype and shape, which have been checked. Elements are whole
/// bytes.
FOOTHILL_API void copy_view(const Tensor& destination, const ConstTensor& source);

}  // namespace foothill::cpu
