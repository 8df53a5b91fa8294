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

cpu::MapKernel geglu_kernel(const GegluVariant& variant) {
  return visit_float(variant.dtype, [&]<DType T>() {
    return visit<Gelu::erf, Gelu::tanh>(variant.form, [&]<Gelu Form>() {
      using Forward = Geglu<Form, T>;
      using Backward = GegluBackward<Form, T>;
      if (variant.backward) {
        return variant.saved_gelu ? map_kernel<Backward, T, 4, 2>()
                                  : map_kernel<Backward, T, 3, 2>();
      }
      return variant.saved_gelu ? map_kernel<Forward, T, 2, 2>() : map_kernel<Forward, T, 2, 1>();
    });
  });
}

}  // namespace foothill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace foothill {

HWY_EXPORT(geglu_kernel);

cpu::MapKernel geglu_cpu(const GegluVariant& variant) {
  return HWY_DYNAMIC_DISPATCH(geglu_kernel)(variant);
}

}  // namespace foothill
#endif
