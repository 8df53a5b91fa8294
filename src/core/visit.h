#pragma once

#include "foothill/dtype.h"

namespace foothill {

/// Turns a run-time value, which must be one of those listed, into a template argument:
/// `visit<1, 2>(n, []<int N>() { return &kernel<N>; })`.
template <auto First, auto... Rest, class Visitor>
auto visit(decltype(First) value, const Visitor& visitor) {
  if constexpr (sizeof...(Rest) > 0) {
    if (value != First) return visit<Rest...>(value, visitor);
  }
  return visitor.template operator()<First>();
}

template <class Visitor>
auto visit_float(DType dtype, const Visitor& visitor) {
  return visit<DType::f32, DType::f16, DType::bf16>(dtype, visitor);
}

/// As visit_float, and f64 too.
template <class Visitor>
auto visit_real(DType dtype, const Visitor& visitor) {
  return visit<DType::f32, DType::f16, DType::bf16, DType::f64>(dtype, visitor);
}

}  // namespace foothill
