#pragma once

#include <cstddef>
#include <functional>

#include "core/arithmetic.h"

// Products by cuBLASLt, which is loaded when the first one is planned.

namespace foothill::cuda {

/// Dense rows, whose pitch counts elements and is at least their length.
struct BlasMatrix {
  const std::byte* data = nullptr;
  DType dtype = DType::none;
  Index rows = 0;
  Index columns = 0;
  Index pitch = 0;
  bool is_transposed = false;  ///< The product takes it so. The rest say how it lies.

  BlasMatrix transposed() const { return {data, dtype, rows, columns, pitch, !is_transposed}; }
};

/// What any product needs. It loads the library, and throws a Failure if it cannot.
Index blas_workspace_bytes();

/// Gives what queues c = a b, or c += a b, any number of times. Sums are f32, and have the same
/// order on every run. No length may be 0. `a` and `b` have one dtype, and `c` that or f32.
std::function<void()> prepare_product(const BlasMatrix& a, const BlasMatrix& b, const BlasMatrix& c,
                                      bool accumulates, std::byte* workspace);

}  // namespace foothill::cuda
