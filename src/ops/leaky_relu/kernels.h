#pragma once

#include "ops/elementwise.h"

#define FOOTHILL_FORMULA_FILE "ops/leaky_relu/formula-inl.h"

namespace foothill {

struct LeakyReluAttributes {
  double negative_slope = 0;
};

struct LeakyReluVariant {
  DType dtype;
  bool backward;
};

}  // namespace foothill
