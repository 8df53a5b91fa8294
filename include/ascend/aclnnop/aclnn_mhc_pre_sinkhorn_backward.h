#pragma once

#include "../aclnn/aclnn_base.h"
#include "aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The first length of sumOut tells the number of iterations. */
ACLNN_API aclnnStatus aclnnMhcPreSinkhornBackwardGetWorkspaceSize(
    const aclTensor* gradHin, const aclTensor* gradHPost, const aclTensor* gradHRes,
    const aclTensor* x, const aclTensor* phi, const aclTensor* alpha, const aclTensor* bias,
    const aclTensor* hPre, const aclTensor* hcBeforeNorm, const aclTensor* invRms,
    const aclTensor* sumOut, const aclTensor* normOut, double hcEps, const aclTensor* gradX,
    const aclTensor* gradPhi, const aclTensor* gradAlpha, const aclTensor* gradBias,
    uint64_t* workspaceSize, aclOpExecutor** executor);
ACLNN_API aclnnStatus aclnnMhcPreSinkhornBackward(void* workspace, uint64_t workspaceSize,
                                                  aclOpExecutor* executor, aclrtStream stream);

/* preMix and gradPre are optional together, and need gradPreMix. */
ACLNN_API aclnnStatus aclnnMhcPreSinkhornBackwardV2GetWorkspaceSize(
    const aclTensor* gradHin, const aclTensor* gradHPost, const aclTensor* gradHRes,
    const aclTensor* x, const aclTensor* phi, const aclTensor* alpha, const aclTensor* bias,
    const aclTensor* hPre, const aclTensor* hcBeforeNorm, const aclTensor* invRms,
    const aclTensor* sumOut, const aclTensor* normOut, const aclTensor* preMix,
    const aclTensor* gradPre, double hcEps, bool enableHf32, const aclTensor* gradX,
    const aclTensor* gradPhi, const aclTensor* gradAlpha, const aclTensor* gradBias,
    const aclTensor* gradPreMix, uint64_t* workspaceSize, aclOpExecutor** executor);
ACLNN_API aclnnStatus aclnnMhcPreSinkhornBackwardV2(void* workspace, uint64_t workspaceSize,
                                                    aclOpExecutor* executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif
