#pragma once

#include <cstddef>
#include <type_traits>

#include "cpu/copy.h"
#include "cpu/rows.h"

namespace foothill::cpu {

/// Converts a dense run between two different dtypes of f16, bf16, f32 and f64, rounding once.
void convert(std::byte* destination, DType to, const std::byte* source, DType from, Index count);

/// A grid of f32, f16 or bf16.
template <class Byte>
struct Matrix : Grid<Byte> {
  DType dtype;

  Matrix at(Index row, Index column) const {
    return this->data == nullptr ? *this : Matrix{Grid<Byte>::at(row, column), dtype};
  }
  Matrix transposed() const { return {Grid<Byte>::transposed(), dtype}; }
  /// Its rows must be dense.
  Rows<Byte> rows() const { return {this->data, this->row_stride}; }
  operator Matrix<const std::byte>() const
    requires(!std::is_const_v<Byte>)
  {
    return {{this->data, this->row_stride, this->column_stride}, dtype};
  }
};

template <class Byte>
Matrix<Byte> dense_rows(Byte* data, Index pitch, DType dtype = DType::f32) {
  return {{data, pitch, bytes_of(1, dtype)}, dtype};
}

/// Copies between any two, of which one is f32 if their dtypes differ. A source with null data is
/// zero.
void transfer(const Matrix<std::byte>& destination, const Matrix<const std::byte>& source,
              TileSize size);

/// The same, and then zeros up to `padded_columns`.
inline void transfer_padded(const Matrix<std::byte>& destination,
                            const Matrix<const std::byte>& source, TileSize size,
                            Index padded_columns) {
  transfer(destination, source, size);
  if (padded_columns > size.columns)
    transfer(destination.at(0, size.columns), {}, {size.rows, padded_columns - size.columns});
}

}  // namespace foothill::cpu
