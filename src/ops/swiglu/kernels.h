#pragma once

#include "ops/gated.h"

#define FOOTHILL_FORMULA_FILE "ops/swiglu/formula-inl.h"

namespace foothill {

struct SwigluVariant : GatedVariant {};

}  // namespace foothill
