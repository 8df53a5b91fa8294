#include "support/formats.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <map>

namespace foothill::testing {
namespace {

constexpr double kInf = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

struct Format {
  int mantissa;
  int bias;
  std::uint64_t largest;  // The code of the largest finite value.
};

Format format_of(DType dtype) {
  switch (dtype) {
    case DType::f16: return {10, 15, 0x7BFF};
    case DType::bf16: return {7, 127, 0x7F7F};
    case DType::f32: return {23, 127, 0x7F7FFFFF};
    case DType::f8_e4m3: return {3, 7, 0x7E};
    case DType::f8_e5m2: return {2, 15, 0x7B};
    default: return {52, 1023, 0x7FEFFFFFFFFFFFFF};
  }
}

std::uint64_t sign_bit(DType dtype) { return std::uint64_t{1} << (bits(dtype) - 1); }

double hif8_magnitude(unsigned code) {
  if (code == 0x6F) return kInf;
  if (code < 8) return code == 0 ? 0 : std::ldexp(1.0, static_cast<int>(code) - 23);
  struct Prefix {
    unsigned from;
    int exponent_bits;
    int mantissa_bits;
  };
  for (const auto [from, exponent_bits, mantissa_bits] :
       {Prefix{0x60, 4, 1}, {0x40, 3, 2}, {0x20, 2, 3}, {0x10, 1, 3}}) {
    if (code < from) continue;
    const unsigned field = (code - from) >> mantissa_bits;
    const unsigned top = 1U << (exponent_bits - 1);
    const auto magnitude = static_cast<int>(field | top);
    const double fraction = std::ldexp(code % (1U << mantissa_bits), -mantissa_bits);
    return std::ldexp(1 + fraction, (field & top) != 0 ? -magnitude : magnitude);
  }
  return 1 + (code - 8) / 8.0;
}

std::uint64_t encode_hif8(double value) {
  static const std::map<double, unsigned> codes = [] {
    std::map<double, unsigned> all;
    for (unsigned code = 0; code < 128; ++code) all[hif8_magnitude(code)] = code;
    return all;
  }();
  if (std::isnan(value)) return 0x80;
  const double magnitude = std::abs(value);
  auto nearest = codes.lower_bound(magnitude);
  if (nearest != codes.begin() &&
      magnitude - std::prev(nearest)->first < nearest->first - magnitude)
    --nearest;
  return nearest->second | (value < 0 && nearest->second != 0 ? 0x80U : 0U);
}

}  // namespace

bool is_float(DType dtype) { return dtype >= DType::f32 && dtype <= DType::hif8; }

double decode(DType dtype, std::uint64_t code) {
  const std::uint64_t magnitude = code & (sign_bit(dtype) - 1);
  const bool negative = (code & sign_bit(dtype)) != 0;
  if (!is_float(dtype))
    return static_cast<double>(magnitude) - (negative ? static_cast<double>(sign_bit(dtype)) : 0);
  const double sign = negative ? -1 : 1;
  if (dtype == DType::hif8)
    return code == 0x80 ? kNan : sign * hif8_magnitude(static_cast<unsigned>(magnitude));
  const auto [mantissa, bias, largest] = format_of(dtype);
  if (magnitude > largest)
    return magnitude == largest + 1 && dtype != DType::f8_e4m3 ? sign * kInf : kNan;
  const auto field = static_cast<int>(magnitude >> mantissa);
  const std::uint64_t implicit = std::uint64_t{1} << mantissa;
  const std::uint64_t significand = magnitude % implicit + (field > 0 ? implicit : 0);
  return sign * std::ldexp(static_cast<double>(significand), std::max(field, 1) - bias - mantissa);
}

std::uint64_t encode(DType dtype, double value) {
  if (!is_float(dtype))
    return static_cast<std::uint64_t>(std::llrint(value)) & (2 * sign_bit(dtype) - 1);
  if (dtype == DType::hif8) return encode_hif8(value);
  if (dtype == DType::f64) return std::bit_cast<std::uint64_t>(value);
  if (std::isnan(value)) return sign_bit(dtype) - 1;
  const auto [mantissa, bias, largest] = format_of(dtype);
  const double magnitude = std::min(std::abs(value), 1e100);
  const int exponent = std::max(std::ilogb(magnitude), 1 - bias);
  const auto steps =
      static_cast<std::uint64_t>(std::nearbyint(std::ldexp(magnitude, mantissa - exponent)));
  const std::uint64_t code = (static_cast<std::uint64_t>(exponent + bias - 1) << mantissa) + steps;
  return std::min(code, largest + 1) | (std::signbit(value) ? sign_bit(dtype) : 0);
}

double ulp(DType dtype, double value) {
  const Format format = format_of(dtype);
  return std::ldexp(
      1.0, std::clamp(std::ilogb(value), 1 - format.bias, format.bias + 1) - format.mantissa);
}

double largest_finite(DType dtype) { return decode(dtype, format_of(dtype).largest); }

}  // namespace foothill::testing
