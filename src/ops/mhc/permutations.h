#pragma once

#include "ops/mhc/lane_plan.h"
#include "ops/mhc/shapes.h"

namespace foothill::mhc {

/// The factorial form's stand-in for Sinkhorn. Only the backward has `grad_out`, and its `out` is
/// the gradient of the logits.
struct PermutationsPlan : LanePlan {
  Index n = 0;
  PerToken grad_out;
  PerToken logits;
  PerToken out;
};

PermutationsPlan lay_out_permutations(const Contract& op, const Streams& sizes,
                                      const Layout& grad_out, const Layout& logits,
                                      const Layout& out);

void run_cpu(const PermutationsPlan& plan, const Launch& launch);

}  // namespace foothill::mhc
