#pragma once

#include <cstdint>

#include "foothill/plan.h"

namespace foothill {

enum class Gelu : std::uint8_t { erf, tanh };

struct GegluOptions {
  std::int64_t dim = -1;  ///< The axis to halve.
  Gelu form = Gelu::erf;
  bool activate_left = false;
};

/// The spec of both `out` and `gelu`.
FOOTHILL_API TensorSpec infer_geglu(const TensorSpec& x, const GegluOptions& options = {});
FOOTHILL_API Plan plan_geglu(const Layout& x, const Layout& out, const Layout& gelu,
                             const GegluOptions& options = {});

/// out = left * GELU(right), of the two halves of `x`. The optional `gelu` gets GELU(right).
inline void geglu(const ConstTensor& x, const Tensor& out, const Tensor& gelu = {},
                  const GegluOptions& options = {}) {
  plan_geglu(x, out, gelu, options).run({x.data}, {out.data, gelu.data});
}

FOOTHILL_API TensorSpec infer_geglu_backward(const TensorSpec& grad_out, const TensorSpec& x,
                                             const TensorSpec& gelu,
                                             const GegluOptions& options = {});
FOOTHILL_API Plan plan_geglu_backward(const Layout& grad_out, const Layout& x, const Layout& gelu,
                                      const Layout& grad_x, const GegluOptions& options = {});

/// Pass `{}` for `gelu` to have it recomputed, which is faster than reading it back from memory.
inline void geglu_backward(const ConstTensor& grad_out, const ConstTensor& x,
                           const ConstTensor& gelu, const Tensor& grad_x,
                           const GegluOptions& options = {}) {
  plan_geglu_backward(grad_out, x, gelu, grad_x, options)
      .run({grad_out.data, x.data, gelu.data}, {grad_x.data});
}

}  // namespace foothill
