#pragma once

#include <cmath>
#include <numbers>

#include "foothill/geglu.h"

namespace foothill::testing {

struct GeluReference {
  double value;
  double slope;
};

inline GeluReference gelu_reference(Gelu form, double x) {
  if (std::abs(x) > 100) return x > 0 ? GeluReference{x, 1} : GeluReference{-0.0, 0};
  const double c = std::sqrt(2 / std::numbers::pi);
  if (form == Gelu::erf) {
    const double p = std::erfc(-x / std::numbers::sqrt2) / 2;
    return {x * p, p + x * std::exp(-x * x / 2) * c / 2};
  }
  const double t = std::tanh(c * (x + 0.044715 * x * x * x));
  return {x * (1 + t) / 2, (1 + t) / 2 + x * (1 - t * t) * c * (1 + 3 * 0.044715 * x * x) / 2};
}

}  // namespace foothill::testing
