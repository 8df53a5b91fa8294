#pragma once

#include "core/plan.h"
#include "cpu/map.h"
#include "cuda/map.h"
#include "foothill/geglu.h"

namespace foothill {

struct GegluVariant {
  DType dtype;
  Gelu form;
  bool backward;
  bool saved_gelu;  ///< An output of the forward, an input of the backward.
};

cpu::MapKernel geglu_kernel(OnCpu /*on*/, const GegluVariant& variant);
cuda::MapKernel geglu_kernel(OnCuda /*on*/, const GegluVariant& variant);

}  // namespace foothill
