#pragma once

#include <optional>

#include "cuda/blas.h"
#include "cuda/convert.cuh"
#include "cuda/divider.cuh"
#include "ops/gru/problem.h"

// How the GRU's kernels and products reach its tensors.

namespace foothill::rnn {

using namespace cuda;

/// A tensor with its address. Those that are inputs are never written.
using View = Matrices<std::byte>;

FOOTHILL_DEVICE std::byte* address_of(const View& view, Index matrix, Index row, Index column) {
  return view.data + matrix * view.matrix_stride + row * view.row_stride +
         column * view.column_stride;
}

/// A tensor that is left out holds zeros.
FOOTHILL_DEVICE float read(const View& view, Index matrix, Index row, Index column) {
  return view.data == nullptr ? 0 : read_float(view.dtype, address_of(view, matrix, row, column));
}

FOOTHILL_DEVICE void write(const View& view, Index matrix, Index row, Index column, float value) {
  if (view.data != nullptr) write_float(view.dtype, value, address_of(view, matrix, row, column));
}

/// A matrix or a sequence, as rows in time-major order.
struct Table {
  View view;
  Index matrices = 0;
  Index matrix_rows = 1;
  Index columns = 0;

  static Table of_matrix(const View& view, Index rows, Index columns) {
    return {view, rows, 1, columns};
  }
  static Table of_sequence(const View& view, const Sizes& sizes, Index columns) {
    return sizes.packed ? of_matrix(view, sizes.rows, columns)
                        : Table{view, sizes.steps, sizes.batch, columns};
  }

  /// The same rows in a workspace, each of which starts aligned.
  Table dense(std::byte* data, DType dtype) const;
  Index dense_bytes(DType dtype) const;

  Index rows() const { return matrices * matrix_rows; }
  Table some_columns(Index first, Index count) const {
    return {view.from_column(first), matrices, matrix_rows, count};
  }

  /// In elements, if a product can take the table as it lies.
  std::optional<Index> pitch() const;

  /// What it needs of the workspace, to be an operand or the result of a product.
  Index staging_bytes() const { return pitch() ? 0 : dense_bytes(view.dtype); }

  /// Itself, or else a copy in `staging`.
  Table staged(std::byte* staging) const;

  /// It must have a pitch.
  BlasMatrix matrix() const {
    return {view.data, view.dtype, rows(), columns, pitch().value_or(0)};
  }
};

/// Converts the dtype too. A table with no address holds zeros.
void copy(const Table& from, const Table& to, const View& added = {});

/// One matrix of a stack, as its first.
inline View matrix_of(View stack, Index i) {
  stack.data = stack[i].data;
  return stack;
}

/// c = a b, or c += a b. Any length may be 0.
void multiply(const BlasMatrix& a, const BlasMatrix& b, const Table& c, bool accumulates,
              std::byte* workspace);

}  // namespace foothill::rnn
