#pragma once

#include "core/contract.h"
#include "core/visit.h"

namespace foothill {

/// What `values` may be. i32 is eight i4 to a word, and kernels see it as i4.
inline constexpr DTypeSet kQuantized{DType::i8,      DType::i4,      DType::i32,
                                     DType::f8_e4m3, DType::f8_e5m2, DType::hif8};
inline constexpr Index kNibblesPerWord = 8;

template <class Visitor>
auto visit_codes(DType dtype, const Visitor& visitor) {
  return visit<DType::i8, DType::i4, DType::f8_e4m3, DType::f8_e5m2, DType::hif8>(dtype, visitor);
}

}  // namespace foothill
