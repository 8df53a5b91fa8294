#include "cuda/map.cuh"
#include "ops/geglu/coefficients.h"
#include "ops/geglu/kernels.h"

namespace foothill {
namespace cuda {
#include "ops/geglu/formula-inl.h"
}  // namespace cuda

cuda::MapKernel geglu_kernel(OnCuda /*on*/, const GegluVariant& variant) {
  return cuda::choose_geglu(variant);
}

}  // namespace foothill
