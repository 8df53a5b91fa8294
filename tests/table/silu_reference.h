#pragma once

#include <algorithm>
#include <cmath>

namespace foothill::testing {

struct SiluReference {
  double value;
  double slope;
};

inline SiluReference silu_reference(double x) {
  const double near = std::clamp(x, -200.0, 200.0);
  const double sigmoid = 1 / (1 + std::exp(-near));
  return {std::max(near, x) * sigmoid, sigmoid * (1 + near * (1 - sigmoid))};
}

}  // namespace foothill::testing
