#pragma once

#include "core/contract.h"
#include "core/map_views.h"

// For gated activations, which cut an axis of x in two.

namespace foothill {

inline TensorSpec infer_half(const Contract& op, const TensorSpec& x, Index dim) {
  op.expect("x", x, kFloats);
  if (!x.shape.has_rank()) return x;
  op.expect_min_rank("x", x, 1);
  const int axis = op.axis(dim, "x", x);
  op.expect_multiple("x", x, axis, 2);
  TensorSpec half = x;
  if (half.shape[axis] != kUnknown) half.shape[axis] /= 2;
  return half;
}

/// Of `x` or of its gradient, once infer_half has passed.
class Halves {
 public:
  Halves(const Layout& whole, Index dim, bool gate_is_left) : half_(whole) {
    const auto axis = static_cast<int>(dim < 0 ? dim + whole.shape.rank() : dim);
    half_.shape[axis] /= 2;
    (gate_is_left ? linear_start_ : gate_start_) = half_.shape[axis] * half_.strides[axis];
  }

  MapView linear(int slot) const { return {slot, half_, linear_start_}; }
  MapView gate(int slot) const { return {slot, half_, gate_start_}; }

 private:
  Layout half_;
  Index linear_start_ = 0;
  Index gate_start_ = 0;
};

}  // namespace foothill
