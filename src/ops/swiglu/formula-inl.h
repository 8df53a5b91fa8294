#include "ops/gated-inl.h"

/// Working from the tail of the sigmoid, which is 0 far out, gives the infinities their limits.
template <DType Result>
struct SiluAt {
  // The slope cancels near its root, so it needs more bits than bf16 has.
  static constexpr DType kExactAs = Result == DType::bf16 ? DType::f16 : Result;

  FOOTHILL_FORMULA explicit SiluAt(const Floats& gate)
      : x(gate),
        distance(at_most(abs(x), Floats(88))),
        odds(exp2_bounded<kExactAs>(distance * Floats(-kLog2OfE))),
        tail(odds / (Floats(1) + odds)) {}

  FOOTHILL_FORMULA Floats value() const {
    return subtract_product(at_least(x, Floats(-0.0F)), distance, tail);
  }

  FOOTHILL_FORMULA Floats slope() const {
    const Floats when_negative = tail * subtract_product(Floats(1), distance, Floats(1) - tail);
    return if_greater(x, Floats(0), Floats(1) - when_negative, when_negative);
  }

  Floats x, distance, odds, tail;
};

inline MapKernel choose_kernel(const SwigluVariant& variant) {
  return visit_float(variant.dtype, [&]<DType T>() { return gated_kernel<SiluAt<T>, T>(variant); });
}
