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

cpu::MapKernel dequantize_kernel(DType codes, DType out, bool has_offset) {
  return visit_codes(codes, [=]<DType Codes>() {
    return visit_float(out, [=]<DType Out>() {
      return has_offset
                 ? Map<Dequantize, DTypes<Codes, DType::f32, DType::f32>, DTypes<Out>>::kernel()
                 : Map<Dequantize, DTypes<Codes, DType::f32>, DTypes<Out>>::kernel();
    });
  });
}

}  // namespace foothill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace foothill {

HWY_EXPORT(dequantize_kernel);

cpu::MapKernel dequantize_cpu(DType codes, DType out, bool has_offset) {
  return HWY_DYNAMIC_DISPATCH(dequantize_kernel)(codes, out, has_offset);
}

}  // namespace foothill
#endif
