#include "foothill/geglu.h"

#include "aclnn/adapter.h"
#include "aclnnop/aclnn_geglu.h"
#include "aclnnop/aclnn_geglu_backward.h"

using namespace foothill::aclnn;

namespace {

struct Attributes {
  int64_t dim;
  int64_t approximate;
  bool activate_left = false;

  foothill::GegluOptions options() const {
    if (approximate != 0 && approximate != 1) {
      throw foothill::acl::Failure(ACLNN_ERR_PARAM_INVALID,
                                   "approximate is {}, but must be 0 (erf) or 1 (tanh)",
                                   approximate);
    }
    return {dim, approximate == 0 ? foothill::Gelu::erf : foothill::Gelu::tanh, activate_left};
  }
};

aclnnStatus forward(const char* function, const aclTensor* self, Attributes attributes,
                    const aclTensor* out, const aclTensor* out_gelu, uint64_t* workspace_size,
                    aclOpExecutor** executor) {
  const Signature signature{{{"self", self, "x"}}, {{"out", out}, {"outGelu", out_gelu, "gelu"}}};
  return first_phase(function, signature, workspace_size, executor, [&](const Layouts& t) {
    return foothill::plan_geglu(t[0], t[1], t[2], attributes.options());
  });
}

aclnnStatus backward(const char* function, const aclTensor* grad_output, const aclTensor* self,
                     const aclTensor* gelu, Attributes attributes, const aclTensor* grad_input,
                     uint64_t* workspace_size, aclOpExecutor** executor) {
  const Signature signature{
      {{"gradOutput", grad_output, "grad_out"}, {"self", self, "x"}, {"gelu", gelu}},
      {{"gradInput", grad_input, "grad_x"}}};
  return first_phase(function, signature, workspace_size, executor, [&](const Layouts& t) {
    return foothill::plan_geglu_backward(t[0], t[1], t[2], t[3], attributes.options());
  });
}

}  // namespace

aclnnStatus aclnnGeGluGetWorkspaceSize(const aclTensor* self, int64_t dim, int64_t approximate,
                                       aclTensor* out, aclTensor* outGelu, uint64_t* workspaceSize,
                                       aclOpExecutor** executor) {
  return forward(__func__, self, {dim, approximate}, out, outGelu, workspaceSize, executor);
}

aclnnStatus aclnnGeGluV3GetWorkspaceSize(const aclTensor* self, int64_t dim, int64_t approximate,
                                         bool activateLeft, aclTensor* out, aclTensor* outGelu,
                                         uint64_t* workspaceSize, aclOpExecutor** executor) {
  return forward(__func__, self, {dim, approximate, activateLeft}, out, outGelu, workspaceSize,
                 executor);
}

aclnnStatus aclnnGeGluBackwardGetWorkspaceSize(const aclTensor* gradOutput, const aclTensor* self,
                                               const aclTensor* gelu, int64_t dim,
                                               int64_t approximate, aclTensor* gradInput,
                                               uint64_t* workspaceSize, aclOpExecutor** executor) {
  return backward(__func__, gradOutput, self, gelu, {dim, approximate}, gradInput, workspaceSize,
                  executor);
}

aclnnStatus aclnnGeGluV3BackwardGetWorkspaceSize(const aclTensor* gradOutput, const aclTensor* self,
                                                 const aclTensor* gelu, int64_t dim,
                                                 int64_t approximate, bool activateLeft,
                                                 aclTensor* gradInput, uint64_t* workspaceSize,
                                                 aclOpExecutor** executor) {
  return backward(__func__, gradOutput, self, gelu, {dim, approximate, activateLeft}, gradInput,
                  workspaceSize, executor);
}

FOOTHILL_SECOND_PHASE(aclnnGeGlu)
FOOTHILL_SECOND_PHASE(aclnnGeGluV3)
FOOTHILL_SECOND_PHASE(aclnnGeGluBackward)
FOOTHILL_SECOND_PHASE(aclnnGeGluV3Backward)
