#include "ops/dynamic_quant/cuda_sets.cuh"

namespace foothill {

bool cuda::has_aligned_rows(const QuantProblem& problem) {
  const auto keeps = [](Index of_x, Index of_values) {
    return of_x % kQuantLength == 0 && of_values % kQuantLength == 0;
  };
  bool aligned = problem.plane.columns % kQuantLength == 0 && problem.x.column_stride == 1 &&
                 problem.values.column_stride == 1 &&
                 keeps(problem.x.row_stride, problem.values.row_stride);
  for (int level = 0; level < problem.outer.depth(); ++level) {
    const PerOperand& strides = problem.outer[level].strides;
    aligned = aligned && keeps(strides[QuantProblem::kX], strides[QuantProblem::kValues]);
  }
  return aligned;
}

cuda::Job plan_quant(OnCuda /*on*/, const QuantProblem& problem) {
  return problem.mode == QuantMode::per_channel ? cuda::plan_column_sets(problem)
                                                : cuda::plan_row_sets(problem);
}

}  // namespace foothill
