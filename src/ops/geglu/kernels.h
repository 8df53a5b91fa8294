#pragma once

#include "foothill/geglu.h"
#include "ops/elementwise.h"
#include "ops/geglu/coefficients.h"

#define FOOTHILL_FORMULA_FILE "ops/geglu/formula-inl.h"

namespace foothill {

struct GegluVariant {
  DType dtype;
  Gelu form;
  bool backward;
  bool saved_gelu;  ///< An output of the forward, an input of the backward.
};

}  // namespace foothill
