#pragma once

#include <cstdint>
#include <utility>

// HiFloat8, whose exponent and mantissa share seven bits in a way that a prefix fixes:
//
//   prefix     11        10       01       001   0001   0000
//   |exponent| 8 to 15   4 to 7   2 or 3   1     0      2^(k - 23) for k = 1 to 7
//   mantissa   1 bit     2 bits   3 bits   3     3
//
// The exponent is a sign bit, then its magnitude without the leading 1.

namespace foothill::hif8_format {

inline constexpr int kMaxExponent = 15;
inline constexpr int kDenormalBias = 23;
inline constexpr std::uint8_t kInfinity = 0x6F;
inline constexpr std::uint8_t kNan = 0x80;

constexpr int mantissa_bits(int magnitude) {
  if (magnitude < 4) return 3;
  if (magnitude < 8) return 2;
  return magnitude <= kMaxExponent ? 1 : 0;
}

/// The code of 2^exponent.
constexpr int power_code(int exponent) {
  const int magnitude = exponent < 0 ? -exponent : exponent;
  if (magnitude == 0) return 0x08;
  if (magnitude == 1) return exponent < 0 ? 0x18 : 0x10;
  const int width = mantissa_bits(magnitude);
  const int prefix = (4 - width) << 5;
  return prefix | (exponent < 0 ? 0x10 : 0) | ((magnitude << width) & 0x0F);
}

/// The value of a code without its sign, as bf16 bits.
constexpr int bf16_bits(int code) {
  if (std::cmp_equal(code, kInfinity)) return 0x7F80;
  if (code < 0x08) return code == 0 ? 0 : (127 + code - kDenormalBias) << 7;
  const int prefix = code >> 5;
  const int width = prefix == 0 ? 3 : 4 - prefix;
  const int magnitude = prefix == 0 ? code >> 4 : 1 << prefix | (code & 0x0F) >> width;
  const bool negative = (code & (prefix == 0 ? 0x08 : 0x10)) != 0;
  return (127 + (negative ? -magnitude : magnitude)) << 7 | (code << (7 - width) & 0x7F);
}

}  // namespace foothill::hif8_format
