#include <cmath>
#include <limits>

#include "foothill/leaky_relu.h"
#include "ops/leaky_relu/kernels.h"

namespace foothill {
namespace {

constexpr Contract kForward("leaky_relu");
constexpr Contract kBackward("leaky_relu_backward");
constexpr DTypeSet kInputs = kFloats | DTypeSet{DType::f64};
constexpr DTypeSet kOutputs = kInputs | kComplex;

// The bf16 kernels take no NaN with a payload in its low half.
LeakyReluAttributes with_slope(double slope) {
  return {std::isnan(slope) ? std::numeric_limits<double>::quiet_NaN() : slope};
}

}  // namespace

TensorSpec infer_leaky_relu(const TensorSpec& x) {
  kForward.expect("x", x, kInputs);
  return x;
}

Plan plan_leaky_relu(const Layout& x, const Layout& out, double negative_slope) {
  const TensorSpec result = infer_leaky_relu(x);
  kForward.expect("out", out, kOutputs);
  kForward.expect_shape("out", out, result.shape);
  return make_plan({kForward, {{"x", x}}, {{"out", out}}, InPlace::allowed}, [&](auto on) {
    return plan_map(kernel_for(on, LeakyReluVariant{result.dtype, false}), {{{0, x}}, {{0, out}}},
                    with_slope(negative_slope));
  });
}

TensorSpec infer_leaky_relu_backward(const TensorSpec& grad_out, const TensorSpec& x) {
  kBackward.expect("grad_out", grad_out, kInputs);
  kBackward.expect("x", x, kInputs);
  const TensorSpec result{promote_floats(grad_out.dtype, x.dtype),
                          kBackward.broadcast("grad_out", grad_out, "x", x)};
  kBackward.expect("the output", result, kInputs);
  return result;
}

Plan plan_leaky_relu_backward(const Layout& grad_out, const Layout& x, const Layout& grad_x,
                              double negative_slope, bool x_is_result) {
  const TensorSpec result = infer_leaky_relu_backward(grad_out, x);
  kBackward.expect("grad_x", grad_x, kOutputs);
  kBackward.expect_shape("grad_x", grad_x, result.shape);
  if (x_is_result && negative_slope < 0) {
    kBackward.refuse("negative_slope is {}, but must be 0 or more when x is the forward's result",
                     negative_slope);
  }
  Operands operands(kBackward, {{"grad_out", grad_out}, {"x", x}}, {{"grad_x", grad_x}},
                    InPlace::allowed);
  return make_plan(std::move(operands), [&](auto on) {
    return plan_map(kernel_for(on, LeakyReluVariant{result.dtype, true}),
                    {{{0, grad_out}, {1, x}}, {{0, grad_x}}}, with_slope(negative_slope));
  });
}

}  // namespace foothill
