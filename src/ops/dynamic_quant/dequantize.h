#pragma once

#include "ops/dynamic_quant/formats.h"
#include "ops/elementwise.h"

#define FOOTHILL_FORMULA_FILE "ops/dynamic_quant/formula-inl.h"

namespace foothill {

struct DequantizeVariant {
  DType codes;
  DType out;
  bool has_offset;
};

}  // namespace foothill
