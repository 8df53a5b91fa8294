#pragma once

#include "cpu/map.h"

namespace foothill {

struct LeakyReluAttributes {
  double negative_slope = 0;
};

cpu::MapKernel leaky_relu_cpu(DType dtype, bool backward);

}  // namespace foothill
