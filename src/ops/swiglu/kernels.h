#pragma once

#include "ops/elementwise.h"

#define FOOTHILL_FORMULA_FILE "ops/swiglu/formula-inl.h"

namespace foothill {

struct SwigluVariant {
  DType dtype;
  bool backward;
};

}  // namespace foothill
