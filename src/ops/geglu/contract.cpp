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

TensorSpec infer_half(const Contract& op, const TensorSpec& x, const GegluOptions& options) {
  op.expect("x", x, kFloats);
  check_form(op, options.form);
  if (!x.shape.has_rank()) return x;
  op.expect_min_rank("x", x, 1);
  const int axis = op.axis(options.dim, "x", x);
  op.expect_multiple("x", x, axis, 2);
  TensorSpec half = x;
  if (half.shape[axis] != kUnknown) half.shape[axis] /= 2;
  return half;
}

/// The two halves of `x` or of its gradient.
class Halves {
 public:
  Halves(const Layout& whole, const GegluOptions& options) : half_(whole) {
    const int axis = kForward.axis(options.dim, "x", whole);
    half_.shape[axis] /= 2;
    (options.activate_left ? linear_start_ : gate_start_) = half_.shape[axis] * half_.strides[axis];
  }

  MapView linear(int slot) const { return {slot, half_, linear_start_}; }
  MapView gate(int slot) const { return {slot, half_, gate_start_}; }

 private:
  Layout half_;
  Index linear_start_ = 0;
  Index gate_start_ = 0;
};

}  // namespace

TensorSpec infer_geglu(const TensorSpec& x, const GegluOptions& options) {
  return infer_half(kForward, x, options);
}

Plan plan_geglu(const Layout& x, const Layout& out, const Layout& gelu,
                const GegluOptions& options) {
  const TensorSpec half = infer_geglu(x, options);
  kForward.expect("out", out, half);
  if (gelu.present()) kForward.expect("gelu", gelu, half);
  return make_plan({kForward, {{"x", x}}, {{"out", out}, {"gelu", gelu}}}, [&](auto on) {
    const Halves in(x, options);
    const auto kernel = geglu_kernel(on, {x.dtype, options.form, false, gelu.present()});
    return plan_map(kernel, {{in.linear(0), in.gate(0)}, {{0, out}, {1, gelu}}});
  });
}

TensorSpec infer_geglu_backward(const TensorSpec& grad_out, const TensorSpec& x,
                                const TensorSpec& gelu, const GegluOptions& options) {
  const TensorSpec half = infer_half(kBackward, x, options);
  kBackward.expect("grad_out", grad_out, half);
  if (gelu.present()) {
    kBackward.expect("gelu", gelu, half);
    kBackward.expect_shape("gelu", gelu, grad_out.shape);
  }
  return x;
}

Plan plan_geglu_backward(const Layout& grad_out, const Layout& x, const Layout& gelu,
                         const Layout& grad_x, const GegluOptions& options) {
  kBackward.expect("grad_x", grad_x, infer_geglu_backward(grad_out, x, gelu, options));
  Operands operands(kBackward, {{"grad_out", grad_out}, {"x", x}, {"gelu", gelu}},
                    {{"grad_x", grad_x}});
  return make_plan(std::move(operands), [&](auto on) {
    const Halves in(x, options);
    const Halves out(grad_x, options);
    const auto kernel = geglu_kernel(on, {x.dtype, options.form, true, gelu.present()});
    return plan_map(kernel, {{{0, grad_out}, in.linear(1), in.gate(1), {2, gelu}},
                             {out.linear(0), out.gate(0)}});
  });
}

TensorSpec infer_gated_gelu(const TensorSpec& gate, const TensorSpec& linear) {
  return infer_gated(kGated, gate, linear);
}

Plan plan_gated_gelu(const Layout& gate, const Layout& linear, const Layout& out, Gelu form) {
  check_form(kGated, form);
  kGated.expect("out", out, infer_gated_gelu(gate, linear));
  return make_plan({kGated, {{"gate", gate}, {"linear", linear}}, {{"out", out}}, InPlace::allowed},
                   [&](auto on) {
                     return plan_map(geglu_kernel(on, {gate.dtype, form, false, false}),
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
    return plan_map(geglu_kernel(on, {gate.dtype, form, true, false}),
                    {{{0, grad_out}, {2, linear}, {1, gate}}, {{1, grad_linear}, {0, grad_gate}}});
  });
}

}  // namespace foothill
