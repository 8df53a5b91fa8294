#pragma once

#include <cstdint>
#include <type_traits>

namespace foothill::kit {

struct HalfFormat {
  using Bits = _Float16;

  static constexpr Bits narrow(float value) { return static_cast<Bits>(value); }
  static constexpr float widen(Bits bits) { return bits; }
};

struct BrainFormat {
  using Bits = std::uint16_t;

  static constexpr Bits narrow(float value) {
    const auto bits = __builtin_bit_cast(std::uint32_t, value);
    const bool is_nan = (bits & 0x7FFFFFFF) > 0x7F800000;
    return static_cast<Bits>((is_nan ? bits | 0x400000 : bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
  }
  static constexpr float widen(Bits bits) {
    return __builtin_bit_cast(float, std::uint32_t{bits} << 16);
  }
};

/// Arithmetic on one is that of float.
template <class Format>
class ShortFloat {
 public:
  ShortFloat() = default;
  template <class Number, class = std::enable_if_t<std::is_convertible_v<Number, float>>>
  constexpr ShortFloat(Number value) : bits_(Format::narrow(static_cast<float>(value))) {}

  constexpr operator float() const { return Format::widen(bits_); }

  constexpr ShortFloat& operator+=(float other) { return *this = *this + other; }
  constexpr ShortFloat& operator-=(float other) { return *this = *this - other; }
  constexpr ShortFloat& operator*=(float other) { return *this = *this * other; }
  constexpr ShortFloat& operator/=(float other) { return *this = *this / other; }

 private:
  typename Format::Bits bits_;
};

/// Only tensors hold these, two to a byte.
struct Nibble {};

}  // namespace foothill::kit

using half = foothill::kit::ShortFloat<foothill::kit::HalfFormat>;
using bfloat16_t = foothill::kit::ShortFloat<foothill::kit::BrainFormat>;
using int4b_t = foothill::kit::Nibble;
