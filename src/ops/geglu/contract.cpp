#include "foothill/geglu.h"
#include "ops/geglu/kernels.h"

namespace foothill {
namespace {

constexpr Contract kForward("geglu");
constexpr Contract kBackward("geglu_backward");
constexpr Contract kGated("gated_gelu");
constexpr Contract kGatedBackward("gated_gelu_backward");

void check_form(const Contract& op, Gelu form) {
  if (form != Gelu::erf && form != Gelu::tanh)
    op.refuse("form is {}, but must be erf or tanh", static_cast<int>(form));
}

TensorSpec infer_gated(const Contract& op, const TensorSpec& gate, const TensorSpec& linear) {
  op.expect("gate", gate, kFloats);
  op.expect("linear", linear, gate);
  return gate;
}

/// `caller` names a refusal of the options.
GatedOperator<GegluVariant> with(const GegluOptions& options, const Contract& caller) {
  check_form(caller, options.form);
  return {kForward, kBackward, options.dim, options.activate_left, {{}, options.form}};
}

}  // namespace

TensorSpec infer_geglu(const TensorSpec& x, const GegluOptions& options) {
  return with(options, kForward).infer(x);
}

Plan plan_geglu(const Layout& x, const Layout& out, const Layout& gelu,
                const GegluOptions& options) {
  return with(options, kForward).plan(x, out, Operands::Named{"gelu", gelu});
}

TensorSpec infer_geglu_backward(const TensorSpec& grad_out, const TensorSpec& x,
                                const TensorSpec& gelu, const GegluOptions& options) {
  const auto op = with(options, kBackward);
  const TensorSpec grad_x = op.infer_backward(grad_out, x);
  if (gelu.present()) {
    kBackward.expect("gelu", gelu, op.infer(x));
    kBackward.expect_shape("gelu", gelu, grad_out.shape);
  }
  return grad_x;
}

Plan plan_geglu_backward(const Layout& grad_out, const Layout& x, const Layout& gelu,
                         const Layout& grad_x, const GegluOptions& options) {
  if (gelu.present()) infer_geglu_backward(grad_out, x, gelu, options);
  return with(options, kBackward).plan_backward(grad_out, x, grad_x, Operands::Named{"gelu", gelu});
}

TensorSpec infer_gated_gelu(const TensorSpec& gate, const TensorSpec& linear) {
  return infer_gated(kGated, gate, linear);
}

Plan plan_gated_gelu(const Layout& gate, const Layout& linear, const Layout& out, Gelu form) {
  check_form(kGated, form);
  kGated.expect("out", out, infer_gated_gelu(gate, linear));
  return make_plan({kGated, {{"gate", gate}, {"linear", linear}}, {{"out", out}}, InPlace::allowed},
                   [&](auto on) {
                     return plan_map(kernel_for(on, GegluVariant{{gate.dtype}, form}),
                                     {{{1, linear}, {0, gate}}, {{0, out}}});
                   });
}

TensorSpec infer_gated_gelu_backward(const TensorSpec& grad_out, const TensorSpec& gate,
                                     const TensorSpec& linear) {
  kGatedBackward.expect("grad_out", grad_out, infer_gated(kGatedBackward, gate, linear));
  kGatedBackward.expect_shape("grad_out", grad_out, linear.shape);
  return gate;
}

Plan plan_gated_gelu_backward(const Layout& grad_out, const Layout& gate, const Layout& linear,
                              const Layout& grad_gate, const Layout& grad_linear, Gelu form) {
  const Contract& op = kGatedBackward;
  check_form(op, form);
  const TensorSpec gradient = infer_gated_gelu_backward(grad_out, gate, linear);
  op.expect("grad_gate", grad_gate, gradient);
  op.expect("grad_linear", grad_linear, gradient);
  Operands operands(op, {{"grad_out", grad_out}, {"gate", gate}, {"linear", linear}},
                    {{"grad_gate", grad_gate}, {"grad_linear", grad_linear}}, InPlace::allowed);
  return make_plan(std::move(operands), [&](auto on) {
    return plan_map(kernel_for(on, GegluVariant{{gate.dtype, true}, form}),
                    {{{0, grad_out}, {2, linear}, {1, gate}}, {{1, grad_linear}, {0, grad_gate}}});
  });
}

}  // namespace foothill
