#include "foothill/leaky_relu.h"

#include "aclnn/adapter.h"
#include "aclnnop/aclnn_leaky_relu.h"
#include "aclnnop/aclnn_leaky_relu_backward.h"

using namespace foothill::aclnn;

namespace {

float slope_of(const aclScalar* slope) {
  return static_cast<float>(to_number(slope, "negativeSlope"));
}

aclnnStatus forward(const char* function, const TensorArgument& x, const aclScalar* slope,
                    const TensorArgument& out, uint64_t* workspace_size, aclOpExecutor** executor) {
  return first_phase(
      function, {{x}, {out}, {{"negativeSlope", slope}}}, workspace_size, executor,
      [&](const Layouts& t) { return foothill::plan_leaky_relu(t[0], t[1], slope_of(slope)); });
}

}  // namespace

aclnnStatus aclnnLeakyReluGetWorkspaceSize(const aclTensor* self, const aclScalar* negativeSlope,
                                           aclTensor* out, uint64_t* workspaceSize,
                                           aclOpExecutor** executor) {
  return forward(__func__, {"self", self, "x"}, negativeSlope, {"out", out}, workspaceSize,
                 executor);
}

aclnnStatus aclnnInplaceLeakyReluGetWorkspaceSize(aclTensor* selfRef,
                                                  const aclScalar* negativeSlope,
                                                  uint64_t* workspaceSize,
                                                  aclOpExecutor** executor) {
  return forward(__func__, {"selfRef", selfRef, "x"}, negativeSlope, {"selfRef", selfRef, "out"},
                 workspaceSize, executor);
}

aclnnStatus aclnnLeakyReluBackwardGetWorkspaceSize(
    const aclTensor* gradOutput, const aclTensor* self, const aclScalar* negativeSlope,
    bool selfIsResult, aclTensor* out, uint64_t* workspaceSize, aclOpExecutor** executor) {
  const Signature signature{{{"gradOutput", gradOutput, "grad_out"}, {"self", self, "x"}},
                            {{"out", out, "grad_x"}},
                            {{"negativeSlope", negativeSlope}}};
  return first_phase(__func__, signature, workspaceSize, executor, [&](const Layouts& t) {
    return foothill::plan_leaky_relu_backward(t[0], t[1], t[2], slope_of(negativeSlope),
                                              selfIsResult);
  });
}

FOOTHILL_SECOND_PHASE(aclnnLeakyRelu)
FOOTHILL_SECOND_PHASE(aclnnInplaceLeakyRelu)
FOOTHILL_SECOND_PHASE(aclnnLeakyReluBackward)
