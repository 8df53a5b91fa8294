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
  using enum DType;
  switch (dtype) {
    case none: break;
    case i4: return 4;
    case f8_e4m3:
    case f8_e5m2:
    case hif8:
    case i8:
    case u8:
    case boolean: return 8;
    case f16:
    case bf16:
    case i16:
    case u16: return 16;
    case f32:
    case i32:
    case u32:
    case c32: return 32;
    case f64:
    case i64:
    case u64:
    case c64: return 64;
    case c128: return 128;
  }
  return 0;
}

}  // namespace foothill
