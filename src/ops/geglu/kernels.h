#pragma once

#include "cpu/map.h"
#include "foothill/geglu.h"

namespace foothill {

struct GegluVariant {
  DType dtype;
  Gelu form;
  bool backward;
  bool saved_gelu;  ///< An output of the forward, an input of the backward.
};

cpu::MapKernel geglu_cpu(const GegluVariant& variant);

}  // namespace foothill
