#include "cuda/map.cuh"
#include "ops/dynamic_quant/formats.h"
#include "ops/dynamic_quant/kernels.h"

namespace foothill {
namespace cuda {
#include "ops/dynamic_quant/formula-inl.h"
}  // namespace cuda

cuda::MapKernel dequantize_kernel(OnCuda /*on*/, DType codes, DType out, bool has_offset) {
  return cuda::choose_dequantize(codes, out, has_offset);
}

}  // namespace foothill
