#pragma once

#include "foothill/plan.h"

namespace foothill {

inline constexpr double kDefaultNegativeSlope = 0.01;

FOOTHILL_API TensorSpec infer_leaky_relu(const TensorSpec& x);
FOOTHILL_API Plan plan_leaky_relu(const Layout& x, const Layout& out,
                                  double negative_slope = kDefaultNegativeSlope);

/// out = x > 0 ? x : negative_slope * x. `out` may be `x`, and may have another dtype.
inline void leaky_relu(const ConstTensor& x, const Tensor& out,
                       double negative_slope = kDefaultNegativeSlope) {
  plan_leaky_relu(x, out, negative_slope).run({x.data}, {out.data});
}

FOOTHILL_API TensorSpec infer_leaky_relu_backward(const TensorSpec& grad_out, const TensorSpec& x);
FOOTHILL_API Plan plan_leaky_relu_backward(const Layout& grad_out, const Layout& x,
                                           const Layout& grad_x,
                                           double negative_slope = kDefaultNegativeSlope,
                                           bool x_is_result = false);

/// grad_x = x > 0 ? grad_out : negative_slope * grad_out, where the inputs broadcast.
/// `x_is_result` says that `x` holds the forward's output, which is refused for a negative slope.
inline void leaky_relu_backward(const ConstTensor& grad_out, const ConstTensor& x,
                                const Tensor& grad_x, double negative_slope = kDefaultNegativeSlope,
                                bool x_is_result = false) {
  plan_leaky_relu_backward(grad_out, x, grad_x, negative_slope, x_is_result)
      .run({grad_out.data, x.data}, {grad_x.data});
}

}  // namespace foothill
