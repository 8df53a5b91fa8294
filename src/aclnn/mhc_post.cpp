#include "aclnn/adapter.h"
#include "aclnnop/aclnn_mhc_post.h"
#include "aclnnop/aclnn_mhc_post_backward.h"
#include "foothill/mhc.h"

using namespace foothill::aclnn;

aclnnStatus aclnnMhcPostGetWorkspaceSize(const aclTensor* x, const aclTensor* hRes,
                                         const aclTensor* hOut, const aclTensor* hPost,
                                         aclTensor* out, uint64_t* workspaceSize,
                                         aclOpExecutor** executor) {
  const Signature signature{{{"x", x},
                             {"hRes", hRes, "h_res", Need::optional},
                             {"hOut", hOut, "h_out"},
                             {"hPost", hPost, "h_post"}},
                            {{"out", out}}};
  return first_phase(__func__, signature, workspaceSize, executor, [](const Layouts& t) {
    return foothill::plan_mhc_post({t[0], t[1], t[2], t[3]}, t[4]);
  });
}

aclnnStatus aclnnMhcPostBackwardGetWorkspaceSize(const aclTensor* gradOutput, const aclTensor* x,
                                                 const aclTensor* hRes, const aclTensor* hOut,
                                                 const aclTensor* hPost, aclTensor* gradX,
                                                 aclTensor* gradHRes, aclTensor* gradHOut,
                                                 aclTensor* gradHPost, uint64_t* workspaceSize,
                                                 aclOpExecutor** executor) {
  const Signature signature{{{"gradOutput", gradOutput, "grad_out"},
                             {"x", x},
                             {"hRes", hRes, "h_res", Need::optional},
                             {"hOut", hOut, "h_out"},
                             {"hPost", hPost, "h_post"}},
                            {{"gradX", gradX, "grad_x"},
                             {"gradHRes", gradHRes, "grad_h_res"},
                             {"gradHOut", gradHOut, "grad_h_out"},
                             {"gradHPost", gradHPost, "grad_h_post"}}};
  return first_phase(__func__, signature, workspaceSize, executor, [](const Layouts& t) {
    return foothill::plan_mhc_post_backward(t[0], {t[1], t[2], t[3], t[4]},
                                            {t[5], t[6], t[7], t[8]});
  });
}

FOOTHILL_SECOND_PHASE(aclnnMhcPost)
FOOTHILL_SECOND_PHASE(aclnnMhcPostBackward)
