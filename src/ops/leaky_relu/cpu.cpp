#include "cpu/targets.h"
#include "ops/leaky_relu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/leaky_relu/cpu.cpp"
#include <hwy/foreach_target.h>

#include "cpu/map-inl.h"

HWY_BEFORE_NAMESPACE();
namespace foothill::HWY_NAMESPACE {

#include "ops/leaky_relu/formula-inl.h"

}  // namespace foothill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace foothill {

HWY_EXPORT(choose_leaky_relu);

cpu::MapKernel leaky_relu_kernel(OnCpu /*on*/, DType dtype, bool backward) {
  return HWY_DYNAMIC_DISPATCH(choose_leaky_relu)(dtype, backward);
}

}  // namespace foothill
#endif
