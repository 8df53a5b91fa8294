#pragma once

#include "../aclnn/aclnn_base.h"
#include "aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

/* As aclnnMhcPre. opImplMode is 0 or 1, and products are f32 with either. */
ACLNN_API aclnnStatus aclnnMhcPreV2GetWorkspaceSize(
    const aclTensor* x, const aclTensor* phi, const aclTensor* alpha, const aclTensor* bias,
    const aclTensor* gammaOptional, double normEps, double hcEps, int64_t opImplMode,
    aclTensor* hIn, aclTensor* hPost, aclTensor* hRes, aclTensor* invRmsOptional,
    aclTensor* hMixOptional, aclTensor* hPreOptional, uint64_t* workspaceSize,
    aclOpExecutor** executor);
ACLNN_API aclnnStatus aclnnMhcPreV2(void* workspace, uint64_t workspaceSize,
                                    aclOpExecutor* executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif
