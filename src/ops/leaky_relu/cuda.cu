#include "cuda/map.cuh"
#include "ops/leaky_relu/kernels.h"

namespace foothill {
namespace cuda {
#include "ops/leaky_relu/formula-inl.h"
}  // namespace cuda

cuda::MapKernel leaky_relu_kernel(OnCuda /*on*/, DType dtype, bool backward) {
  return cuda::choose_leaky_relu(dtype, backward);
}

}  // namespace foothill
