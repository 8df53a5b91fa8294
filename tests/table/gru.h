#pragma once

#include "table/table.h"

namespace foothill::testing {

struct GruConfig {
  DType dtype = DType::f32;
  Index steps = 3;
  Index batch = 2;
  Index input = 5;
  Index hidden = 4;
  GruOptions options{};
  /// Whether the tensors that may be left out are there: hx, grad_hy and grad_hx.
  bool complete = true;
  bool saves = false;
  std::vector<Index> batch_sizes{};  ///< None unless packed.

  Index directions() const { return options.bidirectional ? 2 : 1; }
  Index slots() const { return options.num_layers * directions(); }
  Index params_per_slot() const { return options.bias ? 4 : 2; }
  Index params() const { return slots() * params_per_slot(); }
  Index input_of(Index layer) const { return layer == 0 ? input : directions() * hidden; }
};

/// The batch sizes of packed input whose samples end one after another.
inline std::vector<Index> shrinking(Index steps, Index batch) {
  std::vector<Index> sizes(batch > 0 ? steps : 0);
  for (Index t = 0; t < std::ssize(sizes); ++t) sizes[t] = batch - t * batch / steps;
  return sizes;
}

Case gru_case(const GruConfig& config);
Case gru_backward_case(const GruConfig& config);

/// The float64 references. They give every output of a case, in row-major order.
using Values = std::vector<double>;
std::vector<Values> gru_reference(const GruConfig& config, const Arrays& arrays);
std::vector<Values> gru_backward_reference(const GruConfig& config, const Arrays& arrays);

}  // namespace foothill::testing
