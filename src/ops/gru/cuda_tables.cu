#include "ops/gru/cuda_tables.cuh"

#include <limits>

namespace foothill::rnn {
namespace {

constexpr int kThreads = 256;

Index padded(Index columns) { return round_up(columns, kVectorLength<DType::f16>); }

struct Copy {
  View from;
  View added;
  View to;
  Index elements;
  Divider columns;
  Divider matrix_rows;
};

FOOTHILL_KERNEL(kThreads) copy_elements(const __grid_constant__ Copy a) {
  const auto [row, column] = a.columns(grid_thread());
  const auto [matrix, own_row] = a.matrix_rows(row);
  if (grid_thread() < a.elements)
    write(a.to, matrix, own_row, column,
          read(a.from, matrix, own_row, column) + read(a.added, matrix, own_row, column));
}

}  // namespace

Table Table::dense(std::byte* data, DType dtype) const {
  const Index row_bytes = bytes_of(padded(columns), dtype);
  return {{{matrix_rows * row_bytes, row_bytes, bytes_of(1, dtype), dtype}, data},
          matrices,
          matrix_rows,
          columns};
}

Index Table::dense_bytes(DType dtype) const {
  return saturating_product(rows(), saturating_product(padded(columns), bytes_of(1, dtype)));
}

std::optional<Index> Table::pitch() const {
  if (rows() == 0 || columns == 0) return columns;
  if (!view.has_dense_rows()) return std::nullopt;
  if (rows() == 1) return padded(columns);
  const Index bytes = matrix_rows == 1 ? view.matrix_stride : view.row_stride;
  const bool is_even = matrices == 1 || view.matrix_stride == matrix_rows * bytes;
  const Index elements = bytes / view.column_stride;
  // The tensor cores' quick kernels need aligned rows.
  const bool is_quick = view.dtype == DType::f32 || bytes % kVectorBytes == 0;
  return is_even && is_quick && elements >= columns && elements <= std::numeric_limits<int>::max()
             ? std::optional(elements)
             : std::nullopt;
}

Table Table::staged(std::byte* staging) const {
  if (pitch()) return *this;
  const Table copied = dense(staging, view.dtype);
  copy(*this, copied);
  return copied;
}

void copy(const Table& from, const Table& to, const View& added) {
  const Index elements = to.rows() * to.columns;
  launch(copy_elements, {ceil_div(elements, kThreads), kThreads},
         Copy{from.view, added, to.view, elements, Divider(to.columns), Divider(to.matrix_rows)});
}

void multiply(const BlasMatrix& a, const BlasMatrix& b, const Table& c, bool accumulates,
              std::byte* workspace) {
  if (c.rows() == 0 || c.columns == 0) return;
  if (a.rows > 0 && a.columns > 0)
    return prepare_product(a, b, c.matrix(), accumulates, workspace)();
  if (!accumulates) copy({}, c);
}

}  // namespace foothill::rnn
