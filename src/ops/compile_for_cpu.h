// Included after an element-wise family's kernels.h, this compiles its formula for each instruction
// set. Highway includes it again for each, so it has no guard.

#include "cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/compile_for_cpu.h"
#include <hwy/foreach_target.h>

#include "cpu/map-inl.h"
#include "cpu/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace foothill::HWY_NAMESPACE {

#include FOOTHILL_FORMULA_FILE

}  // namespace foothill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace foothill {

HWY_EXPORT(choose_kernel);
using Variant = decltype(variant_of(HWY_STATIC_DISPATCH(choose_kernel)));

template <>
cpu::MapKernel kernel_for(OnCpu /*on*/, const Variant& variant) {
  return HWY_DYNAMIC_DISPATCH(choose_kernel)(variant);
}

}  // namespace foothill
#endif
