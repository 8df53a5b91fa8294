#include "cpu/targets.h"
#include "ops/leaky_relu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/leaky_relu/cpu.cpp"
#include <hwy/foreach_target.h>

#include "cpu/map-inl.h"

HWY_BEFORE_NAMESPACE();
namespace foothill::HWY_NAMESPACE {

#include "ops/leaky_relu/formula-inl.h"

cpu::MapKernel leaky_relu_kernel(DType dtype, bool backward) {
  return visit_real(dtype, [backward]<DType T>() {
    return backward ? map_kernel<LeakyRelu, T, 2>() : map_kernel<LeakyRelu, T, 1>();
  });
}

}  // namespace foothill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace foothill {

HWY_EXPORT(leaky_relu_kernel);

cpu::MapKernel leaky_relu_cpu(DType dtype, bool backward) {
  return HWY_DYNAMIC_DISPATCH(leaky_relu_kernel)(dtype, backward);
}

}  // namespace foothill
#endif
