#pragma once

#include <cstddef>

#include "core/arithmetic.h"

namespace foothill::cpu {

/// Converts a dense run between two different dtypes of f16, bf16, f32 and f64, rounding once.
void convert(std::byte* destination, DType to, const std::byte* source, DType from, Index count);

}  // namespace foothill::cpu
