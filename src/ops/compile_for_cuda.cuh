#pragma once

// Included after an element-wise family's kernels.h, this compiles its formula for a GPU.

#include "cuda/map.cuh"

namespace foothill {
namespace cuda {
#include FOOTHILL_FORMULA_FILE
}  // namespace cuda

using Variant = decltype(variant_of(cuda::choose_kernel));

template <>
cuda::MapKernel kernel_for(OnCuda /*on*/, const Variant& variant) {
  return cuda::choose_kernel(variant);
}

}  // namespace foothill
