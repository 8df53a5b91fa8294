#pragma once

#include <array>
#include <cmath>
#include <numbers>

#include "cuda/launch.cuh"

// The vocabulary in which formulas are written. A thread's vector is one number.

#define FOOTHILL_FORMULA FOOTHILL_DEVICE

namespace foothill::cuda {

template <class T>
struct Number {
  using Scalar = T;

  FOOTHILL_DEVICE explicit Number(T scalar) : value(scalar) {}

  friend FOOTHILL_DEVICE Number operator+(Number x, Number y) { return Number(x.value + y.value); }
  friend FOOTHILL_DEVICE Number operator-(Number x, Number y) { return Number(x.value - y.value); }
  friend FOOTHILL_DEVICE Number operator*(Number x, Number y) { return Number(x.value * y.value); }
  friend FOOTHILL_DEVICE Number if_greater(Number x, Number y, Number yes, Number no) {
    return Number(x.value > y.value ? yes.value : no.value);
  }

  T value;
};

using Floats = Number<float>;

FOOTHILL_DEVICE Floats multiply_add(Floats x, Floats y, Floats z) {
  return Floats(fmaf(x.value, y.value, z.value));
}
FOOTHILL_DEVICE Floats subtract_product(Floats z, Floats x, Floats y) {
  return Floats(fmaf(-x.value, y.value, z.value));
}
/// Approximate, and only for a divisor whose reciprocal is a normal number.
FOOTHILL_DEVICE Floats operator/(Floats x, Floats y) {
  return Floats(x.value * quick_reciprocal(y.value));
}
FOOTHILL_DEVICE Floats abs(Floats x) { return Floats(fabsf(x.value)); }
FOOTHILL_DEVICE Floats at_most(Floats x, Floats limit) {
  return Floats(minimum(x.value, limit.value));
}
FOOTHILL_DEVICE Floats at_least(Floats x, Floats limit) {
  return Floats(maximum(x.value, limit.value));
}

#include "core/polynomial-inl.h"

template <DType Result>
FOOTHILL_DEVICE Floats exp2_bounded(Floats x) {
  return Floats(quick_exp2(x.value));
}

inline constexpr float kLog2OfE = std::numbers::log2e_v<float>;

FOOTHILL_DEVICE float sigmoid(float x) { return quick_reciprocal(1 + quick_exp2(x * -kLog2OfE)); }
FOOTHILL_DEVICE Floats sigmoid(Floats x) { return Floats(sigmoid(x.value)); }

/// Its error is small in absolute terms only.
FOOTHILL_DEVICE Floats tanh(Floats x) {
  return Floats(fmaf(-2, quick_reciprocal(1 + quick_exp2(x.value * (2 * kLog2OfE))), 1));
}

}  // namespace foothill::cuda
