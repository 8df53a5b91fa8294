#pragma once

#include "core/plan.h"
#include "cpu/map.h"
#include "cuda/map.h"

namespace foothill {

struct LeakyReluAttributes {
  double negative_slope = 0;
};

cpu::MapKernel leaky_relu_kernel(OnCpu /*on*/, DType dtype, bool backward);
cuda::MapKernel leaky_relu_kernel(OnCuda /*on*/, DType dtype, bool backward);

}  // namespace foothill
