#pragma once

#include <optional>

#include "core/workspace_layout.h"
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

/// Where a step lies.
struct StepRows {
  Index position;   ///< Its matrix in a sequence: the time, or if packed the first row.
  Index first_row;  ///< Counting the rows of all steps before it.
  Index samples;
};

struct Steps {
  Index count = 0;
  Index batch = 0;
  const Index* starts = nullptr;  ///< If packed, the first row of each step, and then the end.

  FOOTHILL_DEVICE StepRows operator[](Index time) const {
    if (starts == nullptr) return {time, time * batch, batch};
    const Index start = starts[time];
    return {start, start, starts[time + 1] - start};
  }
};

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

/// A problem's tensors and workspace, for one run. For planning, it has no addresses.
class Call {
 public:
  explicit Call(const Problem& problem, const Launch* launch = nullptr)
      : problem_(problem), launch_(launch) {}

  View input(Index i) const {
    return {problem_.inputs[i],
            launch_ == nullptr ? nullptr : const_cast<std::byte*>(launch_->input(i))};
  }
  View output(Index i) const {
    return {problem_.outputs[i], launch_ == nullptr ? nullptr : launch_->output(i)};
  }
  std::byte* at(Index place) const { return WorkspaceLayout::start(launch_->workspace) + place; }

  const Sizes& sizes() const { return problem_.sizes; }
  Table sequence(const View& view, Index columns) const {
    return Table::of_sequence(view, sizes(), columns);
  }

  /// No address for a bias that there is not.
  View param(Index slot, Param which) const {
    return which < sizes().params_per_slot() ? input(Problem::kParams + sizes().param(slot, which))
                                             : View{};
  }

  /// Takes the weights, or their gradient.
  Table weights(const View& view, Index slot, Param which) const {
    return Table::of_matrix(
        view, kGates * sizes().hidden,
        which == kHiddenWeights ? sizes().hidden : sizes().input_of(slot / sizes().directions));
  }
  Table weights(Index slot, Param which) const { return weights(param(slot, which), slot, which); }

  /// The most that any slot's weights need staged.
  Index weights_staging_bytes(Param which) const;

  /// Checks any batch sizes, and queues their way to `place`.
  Steps steps(const Contract& op, Index place) const;

 private:
  const Problem& problem_;
  const Launch* launch_;
};

/// One matrix of a stack, as its first.
inline View matrix_of(View stack, Index i) {
  stack.data = stack[i].data;
  return stack;
}

/// c = a b, or c += a b. Any length may be 0.
void multiply(const BlasMatrix& a, const BlasMatrix& b, const Table& c, bool accumulates,
              std::byte* workspace);

}  // namespace foothill::rnn
