#include "cpu/targets.h"
#include "ops/dynamic_quant/formats.h"
#include "ops/dynamic_quant/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/dynamic_quant/dequantize_cpu.cpp"
#include <hwy/foreach_target.h>

#include "cpu/map-inl.h"

HWY_BEFORE_NAMESPACE();
namespace foothill::HWY_NAMESPACE {

#include "ops/dynamic_quant/formula-inl.h"

}  // namespace foothill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace foothill {

HWY_EXPORT(choose_dequantize);

cpu::MapKernel dequantize_kernel(OnCpu /*on*/, DType codes, DType out, bool has_offset) {
  return HWY_DYNAMIC_DISPATCH(choose_dequantize)(codes, out, has_offset);
}

}  // namespace foothill
#endif
