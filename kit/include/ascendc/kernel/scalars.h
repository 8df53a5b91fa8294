#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

namespace foothill::kit {

struct HalfFormat {
  using Bits = _Float16;
  static constexpr float kLeastNormal = 0x1p-14F;
  static constexpr float kMost = 65504;
  static constexpr float kEpsilon = 0x1p-10F;

  static constexpr Bits narrow(float value) { return static_cast<Bits>(value); }
  static constexpr float widen(Bits bits) { return static_cast<float>(bits); }
};

struct BrainFormat {
  using Bits = std::uint16_t;
  static constexpr float kLeastNormal = 0x1p-126F;
  static constexpr float kMost = 0x1.FEp127F;
  static constexpr float kEpsilon = 0x1p-7F;

  static constexpr Bits narrow(float value) {
    const auto bits = __builtin_bit_cast(std::uint32_t, value);
    const bool is_nan = (bits & 0x7FFFFFFF) > 0x7F800000;
    return static_cast<Bits>((is_nan ? bits | 0x400000 : bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
  }
  static constexpr float widen(Bits bits) {
    return __builtin_bit_cast(float, std::uint32_t{bits} << 16);
  }
};

/// Arithmetic on two of a kind gives a third. With any other number, it is that of float.
template <class Format>
class ShortFloat {
 public:
  ShortFloat() = default;
  // NOLINTNEXTLINE(modernize-use-constraints): kernels may be C++17.
  template <class Number, class = std::enable_if_t<std::is_convertible_v<Number, float>>>
  constexpr ShortFloat(Number value) : bits_(Format::narrow(static_cast<float>(value))) {}

  constexpr operator float() const { return Format::widen(bits_); }

  constexpr ShortFloat operator-() const { return -Format::widen(bits_); }
  constexpr ShortFloat& operator+=(float other) { return *this = *this + other; }
  constexpr ShortFloat& operator-=(float other) { return *this = *this - other; }
  constexpr ShortFloat& operator*=(float other) { return *this = *this * other; }
  constexpr ShortFloat& operator/=(float other) { return *this = *this / other; }

 private:
  typename Format::Bits bits_;
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator.
#define FOOTHILL_OPERATOR(sign)                                                            \
  template <class Format>                                                                  \
  constexpr ShortFloat<Format> operator sign(ShortFloat<Format> a, ShortFloat<Format> b) { \
    return static_cast<float>(a) sign static_cast<float>(b);                               \
  }
FOOTHILL_OPERATOR(+)
FOOTHILL_OPERATOR(-)
FOOTHILL_OPERATOR(*)
FOOTHILL_OPERATOR(/)
#undef FOOTHILL_OPERATOR
// NOLINTEND(bugprone-macro-parentheses)

/// Only tensors hold these, two to a byte.
struct Nibble {};

}  // namespace foothill::kit

using half = foothill::kit::ShortFloat<foothill::kit::HalfFormat>;
using bfloat16_t = foothill::kit::ShortFloat<foothill::kit::BrainFormat>;
using int4b_t = foothill::kit::Nibble;

namespace AscendC {
using ::int4b_t;
}  // namespace AscendC

template <class Format>
// NOLINTNEXTLINE(bugprone-std-namespace-modification): the standard allows it for our own type.
class std::numeric_limits<foothill::kit::ShortFloat<Format>> {
  using T = foothill::kit::ShortFloat<Format>;

 public:
  static constexpr bool is_specialized = true;
  static constexpr bool is_signed = true;
  static constexpr bool is_integer = false;
  static constexpr bool has_infinity = true;
  static constexpr bool has_quiet_NaN = true;

  static constexpr T min() { return Format::kLeastNormal; }
  static constexpr T max() { return Format::kMost; }
  static constexpr T lowest() { return -Format::kMost; }
  static constexpr T epsilon() { return Format::kEpsilon; }
  static constexpr T infinity() { return std::numeric_limits<float>::infinity(); }
  static constexpr T quiet_NaN() { return std::numeric_limits<float>::quiet_NaN(); }
};
