#pragma once

#include <array>
#include <cmath>

#include "core/hif8.h"
#include "cuda/chunk.cuh"

// Between chunks and the numbers that kernels work on.

namespace foothill::cuda {

template <DType T>
using ScalarOf = std::conditional_t<T == DType::f64, double, float>;

template <DType T, int Length>
FOOTHILL_DEVICE ScalarOf<T> value_of(const Chunk<T, Length>& chunk, int i) {
  const auto code = chunk.code(i);
  if constexpr (T == DType::f64) {
    return __longlong_as_double(static_cast<long long>(code));
  } else if constexpr (T == DType::f32) {
    return __uint_as_float(code);
  } else if constexpr (T == DType::bf16) {
    return __uint_as_float(code << 16);
  } else if constexpr (T == DType::f16) {
    return widen_f16(static_cast<std::uint16_t>(code));
  } else if constexpr (T == DType::f8_e5m2) {
    return widen_f16(static_cast<std::uint16_t>(code << 8));
  } else if constexpr (T == DType::f8_e4m3) {
    const unsigned magnitude = code & 0x7F;
    return 256 * widen_f16(static_cast<std::uint16_t>(
                     (code & 0x80) << 8 | (magnitude == 0x7F ? 0x7E00 : magnitude << 7)));
  } else if constexpr (T == DType::hif8) {
    const unsigned top = (code & 0x80) << 8 | hif8_format::bf16_bits(static_cast<int>(code & 0x7F));
    return __uint_as_float((code == hif8_format::kNan ? 0x7FC0 : top) << 16);
  } else {
    // Cheaper than an instruction that converts.
    constexpr unsigned kSign = 1U << (bits(T) - 1);
    return __uint_as_float(code ^ (0x4B000000 | kSign)) - (0x1p23F + kSign);
  }
}

/// Adding a power of two rounds the magnitude to the format's step, and leaves it in the low bits.
template <int MantissaBits, int LeastExponent>
FOOTHILL_DEVICE unsigned round_to_f8(float x) {
  constexpr unsigned kLeast = unsigned{127 + LeastExponent} << 23;
  const unsigned own = __float_as_uint(x) & 0x7F800000;
  const unsigned exponent = own > kLeast ? own : kLeast;
  const unsigned rounder = exponent + ((23U - MantissaBits) << 23);
  const unsigned steps = __float_as_uint(fabsf(x) + __uint_as_float(rounder)) - rounder;
  return (steps + ((exponent - kLeast) >> (23 - MantissaBits))) | (__float_as_uint(x) >> 24 & 0x80);
}

/// Ties go away from zero.
FOOTHILL_DEVICE unsigned round_to_hif8(float x) {
  using namespace hif8_format;
  const auto exponent_of = [](unsigned magnitude) {
    return static_cast<int>(magnitude >> 23) - 127;
  };
  const auto width_at = [](int exponent) {
    return mantissa_bits(exponent < 0 ? -exponent : exponent);
  };
  const unsigned magnitude = __float_as_uint(x) & 0x7FFFFFFF;
  if (exponent_of(magnitude) < -kDenormalBias) return 0;
  const unsigned rounded = magnitude + (1U << (22 - width_at(exponent_of(magnitude))));
  const int exponent = exponent_of(rounded);
  const unsigned sign = __float_as_uint(x) >> 24 & 0x80;
  if (exponent < -kMaxExponent)
    return sign | (exponent == -kDenormalBias ? 1 : exponent + kDenormalBias);
  return sign | power_code(exponent) | (rounded & 0x7FFFFF) >> (23 - width_at(exponent));
}

/// The nearest codes to two floats, the first in the low bits. Those of 8 bits or fewer must round
/// to finite ones.
template <DType T>
FOOTHILL_DEVICE std::uint32_t narrow_pair(float low, float high) {
  if constexpr (T == DType::f16) return narrow_to_f16(low, high);
  if constexpr (T == DType::bf16) return narrow_to_bf16(low, high);
  if constexpr (T == DType::f8_e4m3 || T == DType::f8_e5m2) {
    constexpr int kMantissaBits = T == DType::f8_e4m3 ? 3 : 2;
    if (std::uint16_t pair = 0; narrow_to_f8<kMantissaBits>(low, high, pair)) return pair;
  }
  const auto code = [](float x) {
    if constexpr (T == DType::f8_e4m3) return round_to_f8<3, -6>(x);
    if constexpr (T == DType::f8_e5m2) return round_to_f8<2, -14>(x);
    if constexpr (T == DType::hif8) return round_to_hif8(x);
    return __float_as_uint(x + 0x1.8p23F) & ((1U << bits(T)) - 1);
  };
  return code(low) | code(high) << bits(T);
}

template <DType T, std::size_t Length>
FOOTHILL_DEVICE Chunk<T, Length> narrow(const std::array<ScalarOf<T>, Length>& values) {
  Chunk<T, Length> chunk{};
  FOOTHILL_UNROLL
  for (int i = 0; i < int{Length}; i += bits(T) < 32 ? 2 : 1) {
    if constexpr (T == DType::f64) {
      chunk.insert(i, static_cast<std::uint64_t>(__double_as_longlong(values[i])));
    } else if constexpr (T == DType::f32) {
      chunk.insert(i, __float_as_uint(values[i]));
    } else {
      chunk.insert(i, narrow_pair<T>(values[i], Length > 1 ? values[(i + 1) % Length] : 0));
    }
  }
  return chunk;
}

template <DType T, int Length>
FOOTHILL_DEVICE std::array<ScalarOf<T>, Length> widen(const Chunk<T, Length>& chunk) {
  std::array<ScalarOf<T>, Length> values;
  FOOTHILL_UNROLL
  for (int i = 0; i < Length; ++i) values[i] = value_of(chunk, i);
  return values;
}

template <DType T>
FOOTHILL_DEVICE ScalarOf<T> read_one(const std::byte* address) {
  return value_of(read_aligned<T, 1>(address), 0);
}

template <DType T>
FOOTHILL_DEVICE void write_one(ScalarOf<T> value, std::byte* address) {
  write_aligned(narrow<T, 1>({value}), address);
}

/// As visit_float, for kernels.
template <class Visitor>
FOOTHILL_DEVICE auto with_float(DType dtype, const Visitor& visitor) {
  if (dtype == DType::f32) return visitor.template operator()<DType::f32>();
  if (dtype == DType::f16) return visitor.template operator()<DType::f16>();
  return visitor.template operator()<DType::bf16>();
}

/// These two take f32, f16 or bf16.
FOOTHILL_DEVICE float read_float(DType dtype, const std::byte* address) {
  return with_float(dtype, [=]<DType T>() { return read_one<T>(address); });
}

FOOTHILL_DEVICE void write_float(DType dtype, float value, std::byte* address) {
  with_float(dtype, [=]<DType T>() { write_one<T>(value, address); });
}

/// Takes any float or complex dtype, and rounds once.
FOOTHILL_DEVICE void write_converted(DType dtype, double value, std::byte* address) {
  const DType part = real_dtype(dtype);
  const auto write = [part](double x, std::byte* to) {
    if (part == DType::f64) return write_one<DType::f64>(x, to);
    auto single = static_cast<float>(x);
    // Rounding to odd keeps the second rounding from seeing a tie that is not one.
    if (part != DType::f32 && fabs(x - single) > 0)
      single = __uint_as_float((__float_as_uint(single) - (fabs(single) > fabs(x) ? 1 : 0)) | 1);
    write_float(part, single, to);
  };
  write(value, address);
  if (part != dtype) write(0, address + bits(part) / 8);
}

}  // namespace foothill::cuda
