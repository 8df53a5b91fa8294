// In place of cuBLASLt.

#include "cuda/blas.h"

#include <vector>

#include "cuda/convert.cuh"

namespace foothill::cuda {
namespace {

/// In row-major order, as the product takes it.
std::vector<float> values_of(const BlasMatrix& m) {
  std::vector<float> values(m.rows * m.columns);
  for (Index row = 0; row < m.rows; ++row) {
    for (Index column = 0; column < m.columns; ++column)
      values[m.is_transposed ? column * m.rows + row : row * m.columns + column] =
          read_float(m.dtype, m.data + bytes_of(row * m.pitch + column, m.dtype));
  }
  return values;
}

__attribute__((no_sanitize("address", "undefined"))) void add_product(float* c, const float* a,
                                                                      const float* b, Index rows,
                                                                      Index columns, Index depth) {
  for (Index i = 0; i < rows; ++i) {
    for (Index k = 0; k < depth; ++k) {
      for (Index j = 0; j < columns; ++j)
        c[i * columns + j] += a[i * depth + k] * b[k * columns + j];
    }
  }
}

}  // namespace

Index blas_workspace_bytes() { return 256; }

std::function<void()> prepare_product(const BlasMatrix& a, const BlasMatrix& b, const BlasMatrix& c,
                                      bool accumulates, std::byte* workspace) {
  const auto shape = [](const BlasMatrix& m) {
    return m.is_transposed ? std::pair(m.columns, m.rows) : std::pair(m.rows, m.columns);
  };
  const auto is_sound = [](const BlasMatrix& m) {
    return m.rows > 0 && m.columns > 0 && m.pitch >= m.columns;
  };
  const Index depth = shape(a).second;
  if (shape(a).first != c.rows || shape(b) != std::pair(depth, c.columns) || !is_sound(a) ||
      !is_sound(b) || !is_sound(c) || a.dtype != b.dtype ||
      (c.dtype != a.dtype && c.dtype != DType::f32))
    throw Failure("cuBLASLt would refuse this product");
  const auto work = [=] {
    workspace[0] = workspace[blas_workspace_bytes() - 1] = std::byte{0xFF};
    std::vector<float> sums = accumulates ? values_of(c) : std::vector<float>(c.rows * c.columns);
    add_product(sums.data(), values_of(a).data(), values_of(b).data(), c.rows, c.columns, depth);
    for (Index i = 0; i < std::ssize(sums); ++i)
      write_float(c.dtype, sums[i],
                  const_cast<std::byte*>(c.data) +
                      bytes_of(i / c.columns * c.pitch + i % c.columns, c.dtype));
  };
  return [work] { stand_in::enqueue(settings().stream, work); };
}

}  // namespace foothill::cuda
