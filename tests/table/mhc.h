#pragma once

#include <optional>

#include "table/table.h"

namespace foothill::testing {

using Doubles = std::vector<double>;

/// `tokens` and then `own`.
inline TensorSpec per_token(DType dtype, Shape tokens, std::initializer_list<Index> own) {
  for (const Index length : own) tokens.push_back(length);
  return {dtype, tokens};
}

/// A table's shape gives the one or two axes of the tokens, and the width.
inline Shape tokens_of(const Shape& shape) {
  if (shape.rank() == 2) return {shape[0]};
  return {shape[0], shape[1] * (shape.rank() == 4 ? shape[2] : 1)};
}

/// The same, but few enough for a reference whose work is many times their size.
inline Shape few_tokens_of(const Shape& shape) {
  Shape tokens = tokens_of(shape);
  for (Index& length : tokens) length = within(length, tokens.rank() == 1 ? 150 : 13);
  return tokens;
}

/// One token's matrix after each step of Sinkhorn, and what that step divided by.
struct Steps {
  std::vector<Doubles> norms;
  std::vector<Doubles> sums;
};

Doubles softmax_reference(const Doubles& logits, Index size, Doubles* sums = nullptr);
Steps sinkhorn_reference(const Doubles& logits, Index n, Index iters, double eps);

/// It takes the first of `norms` for the softmax.
Doubles sinkhorn_backward_reference(Doubles gradient, const Steps& steps, Index n);

/// What the manual promises of all that is not a stream of mhc_post.
void expect_mhc_near(const Array& output, const Doubles& wanted);

struct MhcPreConfig {
  DType dtype = DType::f32;
  Shape tokens{3};
  Index n = 4;
  Index width = 5;
  Index parts = 3;
  bool factorial = false;
  std::optional<Index> iters{};
  bool gamma = false;
  bool premix = false;
  bool saves = true;  ///< Otherwise the forward saves the least, and the backward recomputes.

  Index projections() const;
  MhcPreOptions options() const { return {1e-3F, 1e-2F, iters}; }
};

Case mhc_pre_case(const MhcPreConfig& config);
Case mhc_pre_backward_case(const MhcPreConfig& config);

/// Both take the tensors of the plan, and give every output.
std::vector<Doubles> mhc_pre_reference(const MhcPreConfig& config, std::span<const Array> t);
std::vector<Doubles> mhc_pre_backward_reference(const MhcPreConfig& config,
                                                std::span<const Array> t);

Case mhc_post_case(DType dtype, const Shape& tokens, Index n, Index width, bool has_res = true);
Case mhc_post_backward_case(DType dtype, const Shape& tokens, Index n, Index width,
                            bool has_res = true);

}  // namespace foothill::testing
