#pragma once

#include "core/contract.h"
#include "ops/elementwise.h"

// The contracts of a gated activation, which cuts an axis of x in two. See gated-inl.h too.

namespace foothill {

struct GatedVariant {
  DType dtype = DType::none;
  bool backward = false;
  bool saved = false;  ///< The activation is an output of the forward, an input of the backward.
};

/// `Variant` derives from GatedVariant. A family that can save its activation gives each plan one
/// Operands::Named more.
template <class Variant>
struct GatedOperator {
  Contract forward;
  Contract backward;
  Index dim;
  bool gate_is_left;
  Variant variant{};

  TensorSpec infer(const TensorSpec& x) const { return half_of(forward, x); }

  TensorSpec infer_backward(const TensorSpec& grad_out, const TensorSpec& x) const {
    backward.expect("grad_out", grad_out, half_of(backward, x));
    return x;
  }

  template <class... Saved>
  Plan plan(const Layout& x, const Layout& out, const Saved&... saved) const {
    const TensorSpec half = infer(x);
    forward.expect("out", out, half);
    ((saved.layout.present() ? forward.expect(saved.name, saved.layout, half) : void()), ...);
    return make_plan({forward, {{"x", x}}, {{"out", out}, saved...}}, [&](auto on) {
      const Halves in = halves(x);
      return plan_map(kernel(on, {x.dtype, false, (saved.layout.present() || ...)}),
                      {{in.linear(0), in.gate(0)}, {{0, out}, {1, saved.layout}...}});
    });
  }

  /// Any saved activation has been checked.
  template <class... Saved>
  Plan plan_backward(const Layout& grad_out, const Layout& x, const Layout& grad_x,
                     const Saved&... saved) const {
    backward.expect("grad_x", grad_x, infer_backward(grad_out, x));
    Operands operands(backward, {{"grad_out", grad_out}, {"x", x}, saved...}, {{"grad_x", grad_x}});
    return make_plan(std::move(operands), [&](auto on) {
      const Halves in = halves(x);
      const Halves out = halves(grad_x);
      return plan_map(kernel(on, {x.dtype, true, (saved.layout.present() || ...)}),
                      {{{0, grad_out}, in.linear(1), in.gate(1), {2, saved.layout}...},
                       {out.linear(0), out.gate(0)}});
    });
  }

 private:
  TensorSpec half_of(const Contract& op, const TensorSpec& x) const {
    op.expect("x", x, kFloats);
    if (!x.shape.has_rank()) return x;
    op.expect_min_rank("x", x, 1);
    const int axis = op.axis(dim, "x", x);
    op.expect_multiple("x", x, axis, 2);
    TensorSpec half = x;
    if (half.shape[axis] != kUnknown) half.shape[axis] /= 2;
    return half;
  }

  struct Halves {
    Layout half;
    Index linear_start = 0;
    Index gate_start = 0;

    MapView linear(int slot) const { return {slot, half, linear_start}; }
    MapView gate(int slot) const { return {slot, half, gate_start}; }
  };

  Halves halves(const Layout& whole) const {
    Halves cut{whole};
    const auto axis = static_cast<int>(dim < 0 ? dim + whole.shape.rank() : dim);
    cut.half.shape[axis] /= 2;
    (gate_is_left ? cut.linear_start : cut.gate_start) = cut.half.shape[axis] * whole.strides[axis];
    return cut;
  }

  template <class On>
  auto kernel(On on, const GatedVariant& call) const {
    Variant chosen = variant;
    static_cast<GatedVariant&>(chosen) = call;
    return kernel_for(on, chosen);
  }
};

}  // namespace foothill
