// Vector maths beyond single instructions.

#if defined(FOOTHILL_CPU_MATH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FOOTHILL_CPU_MATH_INL_H
#undef FOOTHILL_CPU_MATH_INL_H
#else
#define FOOTHILL_CPU_MATH_INL_H
#endif

#include <numbers>

#include "cpu/pack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace foothill::HWY_NAMESPACE {

/// Adding this to a float below 2^22 leaves the nearest integer, ties to even, in the low bits.
inline constexpr float kIntegerRounder = 0x1.8p23F;

#include "core/polynomial-inl.h"

/// 2^x for x in [-0.5, 0.5], from tools/fit_polynomials.py.
template <DType Result>
constexpr auto exp2_coefficients() {
  // NOLINTBEGIN(modernize-use-std-numbers): they are fitted, and only near ln 2.
  if constexpr (Result == DType::bf16) {
    return std::array{1.0F, 0.6932829F, 0.24221095F, 0.055008933F};
  } else if constexpr (Result == DType::f16) {
    return std::array{1.0F, 0.6931242F, 0.24024099F, 0.055906426F, 0.009582853F};
  } else {
    return std::array{1.0F, 0.693147F, 0.24022242F, 0.055507336F, 0.009671513F, 0.0013264728F};
  }
  // NOLINTEND(modernize-use-std-numbers)
}

template <DType Result>
inline constexpr auto kExp2Coefficients = exp2_coefficients<Result>();

/// 2^x for x in (-127.5, 127.5) or NaN, as exact as a result of that dtype needs.
/// Below -126.5 it is zero, which spares the slow arithmetic on denormals.
template <DType Result>
HWY_INLINE Floats exp2_bounded(const Floats& x) {
  const Floats rounder(kIntegerRounder + 127);
  const Floats biased = x + rounder;
  const auto to_power = [](Vector<float> v) FOOTHILL_LAMBDA {
    return as<float>(hn::ShiftLeft<23>(as<std::uint32_t>(v)));
  };
  return polynomial<kExp2Coefficients<Result>>(x - (biased - rounder)) * each(to_power, biased);
}

inline constexpr float kLog2OfE = std::numbers::log2e_v<float>;

/// 1 / (1 + 2^x). The clamp keeps the quotient a normal number.
HWY_INLINE Floats logistic_of_log2(const Floats& x) {
  const Floats bounded = at_most(at_least(x, Floats(-126)), Floats(120));
  return Floats(1) / (Floats(1) + exp2_bounded<DType::f32>(bounded));
}

HWY_INLINE Floats sigmoid(const Floats& x) { return logistic_of_log2(x * Floats(-kLog2OfE)); }

/// Its error is small in absolute terms only.
HWY_INLINE Floats tanh(const Floats& x) {
  return subtract_product(Floats(1), Floats(2), logistic_of_log2(x * Floats(2 * kLog2OfE)));
}

}  // namespace foothill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
