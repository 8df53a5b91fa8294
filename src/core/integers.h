#pragma once

#include <cstddef>

#include "core/arithmetic.h"
#include "foothill/tensor.h"

namespace foothill {

/// Reads a vector of i32 or i64 that steers an operator.
struct Integers {
  DType dtype = DType::none;
  Index count = 0;
  Index stride = 0;
  Device device = Device::cpu;

  FOOTHILL_ON_BOTH Index at(const std::byte* data, Index i) const {
    return dtype == DType::i32 ? reinterpret_cast<const std::int32_t*>(data)[i * stride]
                               : reinterpret_cast<const std::int64_t*>(data)[i * stride];
  }
};

}  // namespace foothill
