#include "foothill/swiglu.h"
#include "ops/halves.h"
#include "ops/swiglu/kernels.h"

namespace foothill {

constexpr Contract kForward("swiglu");
constexpr Contract kBackward("swiglu_backward");

TensorSpec infer_swiglu(const TensorSpec& x, Index dim) { return infer_half(kForward, x, dim); }

Plan plan_swiglu(const Layout& x, const Layout& out, Index dim) {
  kForward.expect("out", out, infer_swiglu(x, dim));
  return make_plan({kForward, {{"x", x}}, {{"out", out}}}, [&](auto on) {
    const Halves in(x, dim, true);
    return plan_map(kernel_for(on, SwigluVariant{x.dtype, false}),
                    {{in.linear(0), in.gate(0)}, {{0, out}}});
  });
}

TensorSpec infer_swiglu_backward(const TensorSpec& grad_out, const TensorSpec& x, Index dim) {
  kBackward.expect("grad_out", grad_out, infer_half(kBackward, x, dim));
  return x;
}

Plan plan_swiglu_backward(const Layout& grad_out, const Layout& x, const Layout& grad_x,
                          Index dim) {
  kBackward.expect("grad_x", grad_x, infer_swiglu_backward(grad_out, x, dim));
  return make_plan(
      {kBackward, {{"grad_out", grad_out}, {"x", x}}, {{"grad_x", grad_x}}}, [&](auto on) {
        const Halves in(x, dim, true);
        const Halves out(grad_x, dim, true);
        return plan_map(kernel_for(on, SwigluVariant{x.dtype, true}),
                        {{{0, grad_out}, in.linear(1), in.gate(1)}, {out.linear(0), out.gate(0)}});
      });
}

}  // namespace foothill
