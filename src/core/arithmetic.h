#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "foothill/dims.h"
#include "foothill/dtype.h"

/// Marks a function that GPU kernels call too, and that cannot be constexpr.
#ifdef __CUDACC__
#define FOOTHILL_ON_BOTH __host__ __device__
#else
#define FOOTHILL_ON_BOTH
#endif

namespace foothill {

/// Sizes, strides and positions are all signed and 64 bits wide.
using Index = std::int64_t;

inline std::optional<Index> checked_add(Index a, Index b) {
  Index sum = 0;
  return __builtin_add_overflow(a, b, &sum) ? std::nullopt : std::optional(sum);
}

inline std::optional<Index> checked_multiply(Index a, Index b) {
  Index product = 0;
  return __builtin_mul_overflow(a, b, &product) ? std::nullopt : std::optional(product);
}

/// For estimates of work, whose factors are 0 or more. It leaves room to add a few results.
inline Index saturating_product(Index a, Index b) {
  constexpr Index kMost = Index{1} << 60;
  return std::min(checked_multiply(a, b).value_or(kMost), kMost);
}

/// The divisor of these two must be positive; the dividend may have either sign.
constexpr Index ceil_div(Index a, Index b) { return a / b + static_cast<Index>(a % b > 0); }
constexpr Index round_up(Index a, Index b) { return ceil_div(a, b) * b; }

/// Of a shape that has passed Contract's checks.
inline Index element_count(const Shape& shape) {
  Index count = 1;
  for (const Index length : shape) count *= length;
  return count;
}

/// For i4 the count must be even.
constexpr Index bytes_of(Index count, DType dtype) { return count * bits(dtype) / 8; }

/// The dtype of a complex number's two parts; any other dtype is its own.
constexpr DType real_dtype(DType dtype) {
  switch (dtype) {
    case DType::c32: return DType::f16;
    case DType::c64: return DType::f32;
    case DType::c128: return DType::f64;
    default: return dtype;
  }
}

/// The narrowest of f16, bf16, f32 and f64 that holds both exactly.
constexpr DType promote_floats(DType a, DType b) {
  if (a == b) return a;
  return a == DType::f64 || b == DType::f64 ? DType::f64 : DType::f32;
}

}  // namespace foothill
