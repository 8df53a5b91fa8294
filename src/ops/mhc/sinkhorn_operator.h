#pragma once

#include "ops/mhc/lane_plan.h"
#include "ops/mhc/shapes.h"
#include "ops/mhc/sinkhorn.h"

// Sinkhorn as an operator of its own.

namespace foothill::mhc {

/// The steps are saved as [tokens][2 * iters][n][8] and [tokens][2 * iters][8].
inline constexpr Index kSavedRow = 8;

SinkhornSteps<PerToken> saved_steps(const SinkhornSteps<Layout>& flat, Index n, Index iters);

struct SinkhornPlan : LanePlan {
  SinkhornPlan() = default;
  SinkhornPlan(const Contract& op, const Streams& sizes, const SinkhornOptions& options,
               const SinkhornSteps<Layout>& saved, bool records);

  Index cells = 0;
  Sinkhorn sinkhorn;
  SinkhornSteps<PerToken> steps;
};

struct SinkhornForwardPlan : SinkhornPlan {
  PerToken logits;
  PerToken out;
};

struct SinkhornBackwardPlan : SinkhornPlan {
  PerToken grad_out;
  PerToken logits;
  PerToken grad_logits;
};

void run_cpu(const SinkhornForwardPlan& plan, const Launch& launch);
void run_cpu(const SinkhornBackwardPlan& plan, const Launch& launch);

}  // namespace foothill::mhc
