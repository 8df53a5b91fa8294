#pragma once

#include <algorithm>
#include <cmath>

#include "table/table.h"

// What the rows of the gated activations share.

namespace foothill::testing {

/// A call's shapes, given that of one half.
struct GatedShapes {
  TensorSpec half;
  GegluOptions options{};
  bool saved = true;

  int axis() const {
    return static_cast<int>((options.dim + 8 * Index{half.shape.rank()}) % half.shape.rank());
  }
  TensorSpec gelu() const { return saved ? half : TensorSpec{}; }
  Index approximate() const { return options.form == Gelu::tanh ? 1 : 0; }

  TensorSpec whole() const {
    TensorSpec spec = half;
    spec.shape[axis()] *= 2;
    return spec;
  }

  /// The elements of x that make element `i` of a half: the linear one, then the gate.
  std::pair<Index, Index> sources(Index i) const {
    Index run = 1;
    for (int a = axis(); a < half.shape.rank(); ++a) run *= half.shape[a];
    const Index left = i / run * 2 * run + i % run;
    return options.activate_left ? std::pair(left + run, left) : std::pair(left, left + run);
  }

  std::string label() const {
    return fmt::format(
        "{}/{}{}{}", name(half.dtype), approximate() == 1 ? "tanh" : "erf", saved ? "/saved" : "",
        options.dim == -1
            ? ""
            : fmt::format("/dim{}{}", options.dim, options.activate_left ? "_left" : ""));
  }
};

/// The absolute error of an activation grows with what multiplies it.
inline void expect_product(const Array& output, Index i, double factor, double activation) {
  Tolerance tolerance = activation_tolerance(output.dtype());
  if (std::abs(factor) > largest_finite(DType::f32) && std::abs(activation) < tolerance.absolute)
    return;
  tolerance.absolute *= std::max(1.0, std::abs(factor) / 4);
  expect_element(output, i, factor * activation, tolerance);
}

inline void expect_gate_gradient(const Array& output, Index i, double grad, double linear,
                                 double slope) {
  // A denormal times the slope is rounded before it meets the gradient.
  if (std::abs(linear) < 1e-30 && std::abs(grad) > 1e30) return;
  expect_product(output, i, grad * linear, slope);
}

}  // namespace foothill::testing
