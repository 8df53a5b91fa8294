#pragma once

#include "../aclnn/aclnn_base.h"
#include "aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Collapses the streams into hIn, and gives the coefficients for aclnnMhcPost. The three optional
 * outputs come all or none. */
ACLNN_API aclnnStatus aclnnMhcPreGetWorkspaceSize(
    const aclTensor* x, const aclTensor* phi, const aclTensor* alpha, const aclTensor* bias,
    const aclTensor* gammaOptional, double normEps, double hcEps, aclTensor* hIn, aclTensor* hPost,
    aclTensor* hRes, aclTensor* invRmsOptional, aclTensor* hMixOptional, aclTensor* hPreOptional,
    uint64_t* workspaceSize, aclOpExecutor** executor);
ACLNN_API aclnnStatus aclnnMhcPre(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor,
                                  aclrtStream stream);

#ifdef __cplusplus
}
#endif
