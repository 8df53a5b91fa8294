#include "foothill/swiglu.h"
#include "ops/swiglu/kernels.h"

namespace foothill {
namespace {

GatedOperator<SwigluVariant> along(Index dim) {
  return {Contract("swiglu"), Contract("swiglu_backward"), dim, true};
}

}  // namespace

TensorSpec infer_swiglu(const TensorSpec& x, Index dim) { return along(dim).infer(x); }

Plan plan_swiglu(const Layout& x, const Layout& out, Index dim) { return along(dim).plan(x, out); }

TensorSpec infer_swiglu_backward(const TensorSpec& grad_out, const TensorSpec& x, Index dim) {
  return along(dim).infer_backward(grad_out, x);
}

Plan plan_swiglu_backward(const Layout& grad_out, const Layout& x, const Layout& grad_x,
                          Index dim) {
  return along(dim).plan_backward(grad_out, x, grad_x);
}

}  // namespace foothill
