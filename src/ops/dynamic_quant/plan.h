#pragma once

#include "core/loop_nest.h"
#include "core/plan.h"
#include "foothill/dynamic_quant.h"
#include "ops/dynamic_quant/groups.h"
#include "ops/dynamic_quant/kernels.h"

namespace foothill {

inline constexpr Contract kDynamicQuant("dynamic_quant");

/// `x` as planes of rows and columns. Rows keep their order, since groups count them.
struct QuantProblem {
  /// Positions in `outer`.
  enum Operand : std::uint8_t { kX, kValues, kScale, kOffset };

  QuantMode mode = QuantMode::per_token;
  CodeRange range;
  LoopNest outer;
  cpu::TileSize plane;
  cpu::TileLayout x;
  cpu::TileLayout values;
  cpu::TileLayout smooth;  ///< One row per group. Its dtype is none without smoothing.
  Groups groups;
  Index scale_stride = 0;  ///< From one set of a plane to the next.
  Index offset_stride = 0;
};

/// For a transposed x, its rows and columns and so its mode may be swapped.
struct DynamicQuantPlan : QuantProblem {
  QuantKernels kernels;
  cpu::Schedule schedule;
};

DynamicQuantPlan plan_quant(OnCpu /*on*/, const QuantProblem& given);
cuda::Job plan_quant(OnCuda /*on*/, const QuantProblem& problem);

void run_cpu(const DynamicQuantPlan& plan, const Launch& launch);

}  // namespace foothill
