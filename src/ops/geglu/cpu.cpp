#include "cpu/targets.h"
#include "ops/geglu/coefficients.h"
#include "ops/geglu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/geglu/cpu.cpp"
#include <hwy/foreach_target.h>

#include "cpu/map-inl.h"
#include "cpu/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace foothill::HWY_NAMESPACE {

#include "ops/geglu/formula-inl.h"

}  // namespace foothill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace foothill {

HWY_EXPORT(choose_geglu);

cpu::MapKernel geglu_kernel(OnCpu /*on*/, const GegluVariant& variant) {
  return HWY_DYNAMIC_DISPATCH(choose_geglu)(variant);
}

}  // namespace foothill
#endif
