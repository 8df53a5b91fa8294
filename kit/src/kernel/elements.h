#pragma once

#include <cstring>

#include "ascendc/kernel/vectors.h"
#include "core/arithmetic.h"

// Arithmetic on runs of elements, which has been checked.

namespace foothill::kit {

/// Calls `visitor.template operator()<T>()` with the type of a dtype of 8 bits or more.
template <class Visitor>
auto visit_element(DType dtype, const Visitor& visitor) {
  switch (dtype) {
    case DType::f32: return visitor.template operator()<float>();
    case DType::f16: return visitor.template operator()<half>();
    case DType::bf16: return visitor.template operator()<bfloat16_t>();
    case DType::i8: return visitor.template operator()<std::int8_t>();
    case DType::u8: return visitor.template operator()<std::uint8_t>();
    case DType::i16: return visitor.template operator()<std::int16_t>();
    case DType::u16: return visitor.template operator()<std::uint16_t>();
    case DType::i32: return visitor.template operator()<std::int32_t>();
    case DType::u32: return visitor.template operator()<std::uint32_t>();
    default: return visitor.template operator()<std::int64_t>();
  }
}

// NOLINTBEGIN(clang-analyzer-core.NonNullParamChecker): only an operand that a call lacks is null.
template <class T>
T load(const void* elements, Index i = 0) {
  T value;
  std::memcpy(&value, static_cast<const std::byte*>(elements) + i * sizeof value, sizeof value);
  return value;
}

template <class T>
void store(const T& value, std::byte* elements, Index i = 0) {
  std::memcpy(elements + i * sizeof value, &value, sizeof value);
}
// NOLINTEND(clang-analyzer-core.NonNullParamChecker)

struct Elements {
  std::byte* dst;
  const std::byte* a;
  const std::byte* b;  ///< If null, `scalar` stands for each.
  Scalar scalar;
  Index count;
};

void compute(Op op, DType dtype, const Elements& run);

/// False for a call that src/cpu's vectors do not cover.
bool compute_with_vectors(Op op, DType dtype, const Elements& run);

/// Between f32 and a 16-bit float, to the nearest.
void convert_with_vectors(DType to, DType from, const Elements& run);

void fill(std::byte* elements, DType dtype, Index count, const Scalar& value);

}  // namespace foothill::kit
