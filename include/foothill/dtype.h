#pragma once

#include <cstdint>
#include <string_view>

#include "foothill/export.h"

namespace foothill {

enum class DType : std::uint8_t {
  none,  ///< An optional tensor that is left out.
  f32,
  f16,
  bf16,
  f64,
  f8_e4m3,  ///< OCP E4M3FN.
  f8_e5m2,  ///< OCP E5M2.
  hif8,     ///< HiFloat8.
  i4,       ///< Two to a byte, the first in the low half.
  i8,
  i16,
  i32,
  i64,
  u8,
  u16,
  u32,
  u64,
  boolean,
  c32,  ///< A pair of f16.
  c64,
  c128,
};

FOOTHILL_API std::string_view name(DType dtype);

/// The width of one element.
constexpr int bits(DType dtype) {
  switch (dtype) {
    case DType::none: break;
    case DType::i4: return 4;
    case DType::f8_e4m3:
    case DType::f8_e5m2:
    case DType::hif8:
    case DType::i8:
    case DType::u8:
    case DType::boolean: return 8;
    case DType::f16:
    case DType::bf16:
    case DType::i16:
    case DType::u16: return 16;
    case DType::f32:
    case DType::i32:
    case DType::u32:
    case DType::c32: return 32;
    case DType::f64:
    case DType::i64:
    case DType::u64:
    case DType::c64: return 64;
    case DType::c128: return 128;
  }
  return 0;
}

}  // namespace foothill
