#include "ops/gated-inl.h"

/// Both forms are x * P(x) for a symmetric distribution P. Working from its tail Q(|x|) needs no
/// division, and has no cancellation for negative x.
template <Gelu Form, DType Result, class V>
class GeluAt {
 public:
  FOOTHILL_FORMULA explicit GeluAt(const V& x)
      : x_(x),
        distance_(at_most(abs(x), V(Fit::kClamp))),
        tail_(exp2_bounded<Result>(polynomial<Fit::kLogTail>(distance_))) {}

  FOOTHILL_FORMULA V value() const {
    return subtract_product(at_least(x_, V(-0.0F)), distance_, tail_);
  }

  FOOTHILL_FORMULA V slope() const {
    const V when_negative = tail_ * polynomial<Fit::kSlopeFactor>(distance_);
    return if_greater(x_, V(0), V(1) - when_negative, when_negative);
  }

 private:
  using Fit = GeluFit<Form, Result>;
  V x_, distance_, tail_;
};

inline MapKernel choose_kernel(const GegluVariant& variant) {
  return visit_float(variant.dtype, [&]<DType T>() {
    return visit<Gelu::erf, Gelu::tanh>(variant.form, [&]<Gelu Form>() {
      using At = GeluAt<Form, T, Floats>;
      return variant.saved ? gated_kernel<At, T, true>(variant) : gated_kernel<At, T>(variant);
    });
  });
}
