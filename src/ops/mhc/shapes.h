#pragma once

#include <initializer_list>
#include <string_view>

#include "core/contract.h"
#include "foothill/mhc.h"

// What the contracts of the family share. During shape inference anything may be unknown.

namespace foothill::mhc {

struct Streams {
  DType dtype = DType::none;
  Shape token_axes = Shape::unknown_rank();
  Index n = kUnknown;
  Index width = kUnknown;

  /// Of a tensor [..., n, D]. `last_axes` is what messages call its last two.
  static Streams of(const Contract& op, std::string_view name, const TensorSpec& spec,
                    DTypeSet dtypes = kFloats, std::string_view last_axes = "n, D");

  Index tokens() const { return element_count(token_axes); }

  /// Of a tensor with these axes for each token.
  Shape shape(std::initializer_list<Index> own) const;
  TensorSpec floats(std::initializer_list<Index> own) const { return {DType::f32, shape(own)}; }
  TensorSpec all() const { return {dtype, shape({n, width})}; }
  TensorSpec one() const { return {dtype, shape({width})}; }
};

/// The first axes of a tensor that has `own` more for each token.
Shape token_axes(const Contract& op, std::string_view name, const TensorSpec& spec, int own,
                 std::string_view last_axes);

inline void expect_optional(const Contract& op, std::string_view name, const TensorSpec& spec,
                            const TensorSpec& wanted) {
  if (spec.present()) op.expect(name, spec, wanted);
}

void expect_eps(const Contract& op, std::string_view name, float eps);
void expect_iters(const Contract& op, Index iters);

constexpr Index factorial(Index n) {
  Index product = 1;
  for (; n > 1; --n) product *= n;
  return product;
}

}  // namespace foothill::mhc
