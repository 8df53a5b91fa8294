#pragma once

#include "../aclnn/aclnn_base.h"
#include "aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

/* As aclnnMhcPreBackward. opImplMode is 0 or 1, and products are f32 with either. */
ACLNN_API aclnnStatus aclnnMhcPreBackwardV2GetWorkspaceSize(
    const aclTensor* x, const aclTensor* phi, const aclTensor* alpha, const aclTensor* gradHIn,
    const aclTensor* gradHPost, const aclTensor* gradHRes, const aclTensor* invRms,
    const aclTensor* hMix, const aclTensor* hPre, const aclTensor* hPost,
    const aclTensor* gammaOptional, const aclTensor* gradXPostOptional, float hcEps,
    int64_t opImplMode, const aclTensor* gradX, const aclTensor* gradPhi,
    const aclTensor* gradAlpha, const aclTensor* gradBias, const aclTensor* gradGamma,
    uint64_t* workspaceSize, aclOpExecutor** executor);
ACLNN_API aclnnStatus aclnnMhcPreBackwardV2(void* workspace, uint64_t workspaceSize,
                                            aclOpExecutor* executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif
