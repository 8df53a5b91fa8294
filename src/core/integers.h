#pragma once

#include <cstddef>
#include <cstring>

#include "core/arithmetic.h"
#include "foothill/tensor.h"

namespace foothill {

/// Reads a vector of i32 or i64 that steers an operator.
struct Integers {
  DType dtype = DType::none;
  Index count = 0;
  Index stride = 0;
  Device device = Device::cpu;  ///< at() can read only the CPU's memory.

  Index at(const std::byte* data, Index i) const {
    const std::byte* const entry = data + bytes_of(i * stride, dtype);
    return dtype == DType::i32 ? read<std::int32_t>(entry) : read<std::int64_t>(entry);
  }

 private:
  template <class Integer>
  static Index read(const std::byte* entry) {
    Integer value = 0;
    std::memcpy(&value, entry, sizeof value);
    return value;
  }
};

}  // namespace foothill
