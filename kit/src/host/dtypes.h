#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "ascendc/host/types.h"
#include "foothill/dtype.h"

namespace foothill::kit {

struct TypeNames {
  ge::DataType code;
  DType dtype;
  std::string_view constant;
  std::string_view kernel_type;  ///< A kernel can only copy complex numbers.
};

inline constexpr std::array<TypeNames, 18> kTypes{{
    {ge::DT_FLOAT, DType::f32, "DT_FLOAT", "float"},
    {ge::DT_FLOAT16, DType::f16, "DT_FLOAT16", "half"},
    {ge::DT_BF16, DType::bf16, "DT_BF16", "bfloat16_t"},
    {ge::DT_DOUBLE, DType::f64, "DT_DOUBLE", "double"},
    {ge::DT_INT4, DType::i4, "DT_INT4", "int4b_t"},
    {ge::DT_INT8, DType::i8, "DT_INT8", "int8_t"},
    {ge::DT_INT16, DType::i16, "DT_INT16", "int16_t"},
    {ge::DT_INT32, DType::i32, "DT_INT32", "int32_t"},
    {ge::DT_INT64, DType::i64, "DT_INT64", "int64_t"},
    {ge::DT_UINT8, DType::u8, "DT_UINT8", "uint8_t"},
    {ge::DT_UINT16, DType::u16, "DT_UINT16", "uint16_t"},
    {ge::DT_UINT32, DType::u32, "DT_UINT32", "uint32_t"},
    {ge::DT_UINT64, DType::u64, "DT_UINT64", "uint64_t"},
    {ge::DT_BOOL, DType::boolean, "DT_BOOL", "bool"},
    {ge::DT_COMPLEX32, DType::c32, "DT_COMPLEX32", "uint32_t"},
    {ge::DT_COMPLEX64, DType::c64, "DT_COMPLEX64", "uint64_t"},
    {ge::DT_COMPLEX128, DType::c128, "DT_COMPLEX128", "__uint128_t"},
    {ge::DT_UNDEFINED, DType::none, "DT_UNDEFINED", "void"},
}};

/// A code that is not listed is undefined.
constexpr const TypeNames& names_of(std::uint64_t code) {
  return *std::ranges::find(kTypes.begin(), kTypes.end() - 1, code, &TypeNames::code);
}

constexpr const TypeNames& names_of(DType dtype) {
  return *std::ranges::find(kTypes.begin(), kTypes.end() - 1, dtype, &TypeNames::dtype);
}

}  // namespace foothill::kit
