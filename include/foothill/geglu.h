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

FOOTHILL_API TensorSpec infer_gated_gelu(const TensorSpec& gate, const TensorSpec& linear);
FOOTHILL_API Plan plan_gated_gelu(const Layout& gate, const Layout& linear, const Layout& out,
                                  Gelu form = Gelu::erf);

/// out = GELU(gate) * linear: GeGLU for two separate projections. `out` may be either input.
inline void gated_gelu(const ConstTensor& gate, const ConstTensor& linear, const Tensor& out,
                       Gelu form = Gelu::erf) {
  plan_gated_gelu(gate, linear, out, form).run({gate.data, linear.data}, {out.data});
}

/// The spec of both gradients.
FOOTHILL_API TensorSpec infer_gated_gelu_backward(const TensorSpec& grad_out,
                                                  const TensorSpec& gate, const TensorSpec& linear);
FOOTHILL_API Plan plan_gated_gelu_backward(const Layout& grad_out, const Layout& gate,
                                           const Layout& linear, const Layout& grad_gate,
                                           const Layout& grad_linear, Gelu form = Gelu::erf);

inline void gated_gelu_backward(const ConstTensor& grad_out, const ConstTensor& gate,
                                const ConstTensor& linear, const Tensor& grad_gate,
                                const Tensor& grad_linear, Gelu form = Gelu::erf) {
  plan_gated_gelu_backward(grad_out, gate, linear, grad_gate, grad_linear, form)
      .run({grad_out.data, gate.data, linear.data}, {grad_gate.data, grad_linear.data});
}

}  // namespace foothill
