// The vector vocabulary in which formulas are written.

#if defined(FOOTHILL_CPU_PACK_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FOOTHILL_CPU_PACK_INL_H
#undef FOOTHILL_CPU_PACK_INL_H
#else
#define FOOTHILL_CPU_PACK_INL_H
#endif

#include <array>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "cpu/machine.h"
#include "cpu/targets.h"

#include <hwy/highway.h>

/// Marks each function of a formula.
#define FOOTHILL_FORMULA HWY_INLINE

/// Follows the parameters of a lambda that takes or returns vectors.
#define FOOTHILL_LAMBDA HWY_ATTR __attribute__((always_inline))

HWY_BEFORE_NAMESPACE();
namespace foothill::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class Lane>
using Tag = hn::ScalableTag<Lane>;
template <class Lane>
using Vector = hn::Vec<Tag<Lane>>;

inline constexpr Index kVectorBytes = hn::MaxLanes(Tag<std::uint8_t>());
inline constexpr Index kLanes = kVectorBytes / 4;

template <class Lane>
HWY_INLINE Vector<Lane> splat(std::type_identity_t<Lane> value) {
  return hn::Set(Tag<Lane>(), value);
}

/// The same bits, as other lanes.
template <class Lane, class V>
HWY_INLINE Vector<Lane> as(V vector) {
  return hn::BitCast(Tag<Lane>(), vector);
}

/// Calls `body(0)` to `body(Count - 1)` with no loop, so that arrays of vectors stay in registers.
template <int Count, class Body>
HWY_INLINE void unrolled(const Body& body) {
  [&]<int... I>(std::integer_sequence<int, I...>)
      FOOTHILL_LAMBDA { (body(I), ...); }(std::make_integer_sequence<int, Count>());
}

/// A block of elements, which a formula treats as one number.
template <class Lane>
struct Pack {
  using Scalar = Lane;
  static constexpr Index kLength = cpu::kBlockVectors * kVectorBytes / Index{sizeof(Lane)};

  Vector<Lane> a, b, c, d;

  HWY_INLINE Pack(Vector<Lane> first, Vector<Lane> second, Vector<Lane> third, Vector<Lane> fourth)
      : a(first), b(second), c(third), d(fourth) {}
  HWY_INLINE explicit Pack(Lane value) : a(splat<Lane>(value)), b(a), c(a), d(a) {}
};

using Floats = Pack<float>;

/// Applies a function of vectors to each quarter of some packs.
template <class Function, class... Lanes>
HWY_INLINE auto each(const Function& function, const Pack<Lanes>&... packs) {
  using Lane = hn::TFromV<decltype(function(packs.a...))>;
  return Pack<Lane>(function(packs.a...), function(packs.b...), function(packs.c...),
                    function(packs.d...));
}

template <class T>
HWY_INLINE Pack<T> operator+(const Pack<T>& x, const Pack<T>& y) {
  return each([](auto p, auto q) FOOTHILL_LAMBDA { return hn::Add(p, q); }, x, y);
}

template <class T>
HWY_INLINE Pack<T> operator-(const Pack<T>& x, const Pack<T>& y) {
  return each([](auto p, auto q) FOOTHILL_LAMBDA { return hn::Sub(p, q); }, x, y);
}

template <class T>
HWY_INLINE Pack<T> operator*(const Pack<T>& x, const Pack<T>& y) {
  return each([](auto p, auto q) FOOTHILL_LAMBDA { return hn::Mul(p, q); }, x, y);
}

template <class T>
HWY_INLINE Pack<T> operator/(const Pack<T>& x, const Pack<T>& y) {
  return each([](auto p, auto q) FOOTHILL_LAMBDA { return hn::Div(p, q); }, x, y);
}

/// x * y + z, rounded once where the target can.
template <class T>
HWY_INLINE Pack<T> multiply_add(const Pack<T>& x, const Pack<T>& y, const Pack<T>& z) {
  return each([](auto p, auto q, auto r) FOOTHILL_LAMBDA { return hn::MulAdd(p, q, r); }, x, y, z);
}

/// z - x * y, rounded once where the target can.
template <class T>
HWY_INLINE Pack<T> subtract_product(const Pack<T>& z, const Pack<T>& x, const Pack<T>& y) {
  return each([](auto p, auto q, auto r) FOOTHILL_LAMBDA { return hn::NegMulAdd(p, q, r); }, x, y,
              z);
}

template <class T>
HWY_INLINE Pack<T> abs(const Pack<T>& x) {
  return each([](auto p) FOOTHILL_LAMBDA { return hn::Abs(p); }, x);
}

/// x > y ? yes : no
template <class T>
HWY_INLINE Pack<T> if_greater(const Pack<T>& x, const Pack<T>& y, const Pack<T>& yes,
                              const Pack<T>& no) {
  const auto choose = [](auto p, auto q, auto r, auto s)
                          FOOTHILL_LAMBDA { return hn::IfThenElse(hn::Gt(p, q), r, s); };
  return each(choose, x, y, yes, no);
}

// Both keep a NaN in x. x86's Min and Max return their second operand for one; Arm's drop it.
template <class T>
HWY_INLINE Pack<T> at_most(const Pack<T>& x, const Pack<T>& limit) {
  if constexpr (HWY_ARCH_X86) {
    return each([](auto p, auto q) FOOTHILL_LAMBDA { return hn::Min(q, p); }, x, limit);
  }
  return if_greater(x, limit, limit, x);
}

template <class T>
HWY_INLINE Pack<T> at_least(const Pack<T>& x, const Pack<T>& limit) {
  if constexpr (HWY_ARCH_X86) {
    return each([](auto p, auto q) FOOTHILL_LAMBDA { return hn::Max(q, p); }, x, limit);
  }
  return if_greater(limit, x, limit, x);
}

}  // namespace foothill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
