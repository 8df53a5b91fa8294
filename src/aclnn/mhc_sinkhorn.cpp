#include "aclnn/adapter.h"
#include "aclnnop/aclnn_mhc_sinkhorn.h"
#include "aclnnop/aclnn_mhc_sinkhorn_backward.h"
#include "foothill/mhc.h"

using namespace foothill::aclnn;

aclnnStatus aclnnMhcSinkhornGetWorkspaceSize(const aclTensor* x, float eps, int64_t numIters,
                                             aclTensor* output, aclTensor* normOut,
                                             aclTensor* sumOut, uint64_t* workspaceSize,
                                             aclOpExecutor** executor) {
  const Signature signature{{{"x", x, "logits"}},
                            {{"output", output, "out"},
                             {"normOut", normOut, "norms", Need::optional},
                             {"sumOut", sumOut, "sums", Need::optional}},
                            {{"numIters", &numIters, "iters"}},
                            numIters};
  return first_phase(__func__, signature, workspaceSize, executor, [&](const Layouts& t) {
    const auto unless_single = [](const foothill::Layout& saved) {
      return saved.shape == foothill::Shape{1} ? foothill::Layout() : saved;
    };
    return foothill::plan_mhc_sinkhorn(t[0], t[1], {unless_single(t[2]), unless_single(t[3])},
                                       {numIters, eps});
  });
}

aclnnStatus aclnnMhcSinkhornBackwardGetWorkspaceSize(const aclTensor* gradOutput,
                                                     const aclTensor* normOut,
                                                     const aclTensor* sumOut, aclTensor* out,
                                                     uint64_t* workspaceSize,
                                                     aclOpExecutor** executor) {
  const Signature signature{{{"gradOutput", gradOutput, "grad_out"},
                             {},
                             {"normOut", normOut, "norms"},
                             {"sumOut", sumOut, "sums"}},
                            {{"out", out, "grad_logits"}}};
  return first_phase(__func__, signature, workspaceSize, executor, [](const Layouts& t) {
    return foothill::plan_mhc_sinkhorn_backward(t[0], t[1], {t[2], t[3]}, t[4]);
  });
}

FOOTHILL_SECOND_PHASE(aclnnMhcSinkhorn)
FOOTHILL_SECOND_PHASE(aclnnMhcSinkhornBackward)
