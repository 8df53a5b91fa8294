// The calls on floats that take most of a kernel's time.

#include <limits>

#include "cpu/targets.h"

// arm_neon.h has a global type of this name too.
#define bfloat16_t KernelBfloat16
#include "kernel/elements.h"
#undef bfloat16_t

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernel/floats.cpp"
#include <hwy/foreach_target.h>

#include "cpu/bytes-inl.h"
#include "cpu/floats-inl.h"
#include "cpu/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace foothill::HWY_NAMESPACE {
namespace {

using kit::Elements;
using kit::Op;

/// The NaN that it gives has no payload, which could carry into a bf16's exponent.
HWY_INLINE Floats keeping_nan(const Floats& x, const Floats& otherwise) {
  const auto choose = [](Vector<float> own, Vector<float> other) FOOTHILL_LAMBDA {
    return hn::IfThenElse(hn::IsNaN(own), splat<float>(std::numeric_limits<float>::quiet_NaN()),
                          other);
  };
  return each(choose, x, otherwise);
}

template <DType To, DType From, class Formula>
HWY_INLINE void for_each_pack(const Elements& run, float scalar, const Formula& formula) {
  for (Index done = 0; done < run.count; done += Floats::kLength) {
    const Index count = HWY_MIN(run.count - done, Floats::kLength);
    const bool is_whole = count == Floats::kLength;
    Tail tails[3];
    const auto source = [&](const std::byte* elements, int tail) FOOTHILL_LAMBDA {
      const std::byte* const first = elements + bytes_of(done, From);
      return load_floats<From>(is_whole ? first
                                        : tails[tail].fill<bytes_of(Floats::kLength, From)>(
                                              first, bytes_of(count, From)));
    };
    const Floats result =
        formula(source(run.a, 0), run.b == nullptr ? Floats(scalar) : source(run.b, 1));
    std::byte* const destination = run.dst + bytes_of(done, To);
    store_floats<To>(result, is_whole ? destination : tails[2].data);
    if (!is_whole) copy_short(destination, tails[2].data, bytes_of(count, To));
  }
}

template <DType T>
bool compute_as(Op op, const Elements& run) {
  const float scalar =
      T == DType::f32 ? kit::load<float>(&run.scalar) : float{kit::load<half>(&run.scalar)};
  const auto root = [](const Floats& x) FOOTHILL_LAMBDA {
    return each([](Vector<float> v) FOOTHILL_LAMBDA { return hn::Sqrt(v); }, x);
  };
#define FOOTHILL_CASE(name, result)                                            \
  case Op::name:                                                               \
    for_each_pack<T, T>(run, scalar,                                           \
                        [&](const Floats& a, [[maybe_unused]] const Floats& b) \
                            FOOTHILL_LAMBDA { return result; });               \
    return true;
  switch (op) {
    FOOTHILL_CASE(add, a + b)
    FOOTHILL_CASE(subtract, a - b)
    FOOTHILL_CASE(multiply, a * b)
    FOOTHILL_CASE(divide, a / b)
    FOOTHILL_CASE(max, keeping_nan(b, at_least(a, b)))
    FOOTHILL_CASE(min, keeping_nan(b, at_most(a, b)))
    FOOTHILL_CASE(leaky_relu, if_greater(Floats(0), a, a * b, a))
    FOOTHILL_CASE(relu, at_least(a, Floats(0)))
    FOOTHILL_CASE(abs, abs(a))
    FOOTHILL_CASE(sqrt, root(a))
    FOOTHILL_CASE(reciprocal, Floats(1) / a)
    FOOTHILL_CASE(rsqrt, Floats(1) / root(a))
    FOOTHILL_CASE(sigmoid, sigmoid(a))
    default: return false;
  }
#undef FOOTHILL_CASE
}

}  // namespace

bool compute_floats(Op op, DType dtype, const Elements& run) {
  if (dtype == DType::f32) return compute_as<DType::f32>(op, run);
  return dtype == DType::f16 && compute_as<DType::f16>(op, run);
}

void convert_floats(DType to, DType from, const Elements& run) {
  const auto same = [](const Floats& a, const Floats& /*b*/)
                        FOOTHILL_LAMBDA { return keeping_nan(a, a); };
  if (from == DType::f16) return for_each_pack<DType::f32, DType::f16>(run, 0, same);
  if (from == DType::bf16) return for_each_pack<DType::f32, DType::bf16>(run, 0, same);
  to == DType::f16 ? for_each_pack<DType::f16, DType::f32>(run, 0, same)
                   : for_each_pack<DType::bf16, DType::f32>(run, 0, same);
}

}  // namespace foothill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace foothill {

HWY_EXPORT(compute_floats);
HWY_EXPORT(convert_floats);

bool kit::compute_with_vectors(Op op, DType dtype, const Elements& run) {
  return HWY_DYNAMIC_DISPATCH(compute_floats)(op, dtype, run);
}
void kit::convert_with_vectors(DType to, DType from, const Elements& run) {
  HWY_DYNAMIC_DISPATCH(convert_floats)(to, from, run);
}

}  // namespace foothill
#endif
