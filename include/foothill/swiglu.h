#pragma once

#include "foothill/plan.h"

namespace foothill {

FOOTHILL_API TensorSpec infer_swiglu(const TensorSpec& x, std::int64_t dim = -1);
FOOTHILL_API Plan plan_swiglu(const Layout& x, const Layout& out, std::int64_t dim = -1);

/// out = SiLU(left) * right, of the two halves of `x` on axis `dim`.
inline void swiglu(const ConstTensor& x, const Tensor& out, std::int64_t dim = -1) {
  plan_swiglu(x, out, dim).run({x.data}, {out.data});
}

FOOTHILL_API TensorSpec infer_swiglu_backward(const TensorSpec& grad_out, const TensorSpec& x,
                                              std::int64_t dim = -1);
FOOTHILL_API Plan plan_swiglu_backward(const Layout& grad_out, const Layout& x,
                                       const Layout& grad_x, std::int64_t dim = -1);

inline void swiglu_backward(const ConstTensor& grad_out, const ConstTensor& x, const Tensor& grad_x,
                            std::int64_t dim = -1) {
  plan_swiglu_backward(grad_out, x, grad_x, dim).run({grad_out.data, x.data}, {grad_x.data});
}

}  // namespace foothill
