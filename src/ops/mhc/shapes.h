#pragma once

#include <initializer_list>
#include <optional>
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

enum class Form : std::uint8_t { standard, factorial, no_res, head };

constexpr Index projections_of(Form form, Index n) {
  switch (form) {
    case Form::standard: return n * n + 2 * n;
    case Form::factorial: return factorial(n) + 2 * n;
    case Form::no_res: return 2 * n;
    default: return n;
  }
}

struct PreSizes : Streams {
  std::optional<Form> form;
  Index projections = kUnknown;
  Index parts =
      kUnknown;  ///< Of the projections, each with its alpha: for h_pre, h_post and h_res.

  /// What is added to h_post.
  float post_eps(const MhcPreOptions& options) const {
    return form == Form::no_res ? options.hc_eps : 0;
  }
};

}  // namespace foothill::mhc
