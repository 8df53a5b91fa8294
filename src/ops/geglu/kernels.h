#pragma once

#include "foothill/geglu.h"
#include "ops/gated.h"
#include "ops/geglu/coefficients.h"

#define FOOTHILL_FORMULA_FILE "ops/geglu/formula-inl.h"

namespace foothill {

struct GegluVariant : GatedVariant {
  Gelu form;
};

}  // namespace foothill
