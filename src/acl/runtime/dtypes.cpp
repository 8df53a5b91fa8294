#include "acl/runtime/dtypes.h"

#include <algorithm>
#include <cmath>

namespace foothill::acl {

DType to_dtype(aclDataType type) {
  switch (type) {
    case ACL_FLOAT: return DType::f32;
    case ACL_FLOAT16: return DType::f16;
    case ACL_BF16: return DType::bf16;
    case ACL_DOUBLE: return DType::f64;
    case ACL_FLOAT8_E4M3FN: return DType::f8_e4m3;
    case ACL_FLOAT8_E5M2: return DType::f8_e5m2;
    case ACL_HIFLOAT8: return DType::hif8;
    case ACL_INT4: return DType::i4;
    case ACL_INT8: return DType::i8;
    case ACL_INT16: return DType::i16;
    case ACL_INT32: return DType::i32;
    case ACL_INT64: return DType::i64;
    case ACL_UINT8: return DType::u8;
    case ACL_UINT16: return DType::u16;
    case ACL_UINT32: return DType::u32;
    case ACL_UINT64: return DType::u64;
    case ACL_BOOL: return DType::boolean;
    case ACL_COMPLEX32: return DType::c32;
    case ACL_COMPLEX64: return DType::c64;
    case ACL_COMPLEX128: return DType::c128;
    default: return DType::none;
  }
}

}  // namespace foothill::acl

namespace {
constexpr int kMantissaBits = 10;
constexpr int kMinExponent = -14;
constexpr unsigned kSign = 0x8000;
}  // namespace

size_t aclDataTypeSize(aclDataType dataType) {
  const bool within_a_byte =
      dataType == ACL_UINT1 || (dataType >= ACL_FLOAT8_E8M0 && dataType <= ACL_FLOAT4_E1M2);
  return within_a_byte ? 1 : static_cast<size_t>(bits(foothill::acl::to_dtype(dataType)) + 7) / 8;
}

aclFloat16 aclFloatToFloat16(float value) {
  const float magnitude = std::fmin(std::fabs(value), 65504.0F);  // fmin drops a NaN.
  const int exponent = std::max(std::ilogb(magnitude), kMinExponent);
  const auto steps =
      static_cast<int>(std::nearbyint(std::ldexp(magnitude, kMantissaBits - exponent)));
  const auto code = static_cast<unsigned>(((exponent - kMinExponent) << kMantissaBits) + steps);
  return static_cast<aclFloat16>(std::signbit(value) ? code | kSign : code);
}

float aclFloat16ToFloat(aclFloat16 value) {
  const auto code = static_cast<int>(value & ~kSign);
  const int binades = std::max((code >> kMantissaBits) - 1, 0);
  const float magnitude = std::ldexp(static_cast<float>(code - (binades << kMantissaBits)),
                                     binades + kMinExponent - kMantissaBits);
  return (value & kSign) != 0 ? -magnitude : magnitude;
}
