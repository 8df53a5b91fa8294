#pragma once

#include "../aclnn/aclnn_base.h"
#include "aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

/* aclnnMhcPre and then aclnnMhcSinkhorn. Without needBackward the last five tensors are not
 * written, but must not be null. */
ACLNN_API aclnnStatus aclnnMhcPreSinkhornGetWorkspaceSize(
    const aclTensor* x, const aclTensor* phi, const aclTensor* alpha, const aclTensor* bias,
    int64_t hcMult, int64_t numIters, double hcEps, double normEps, bool needBackward,
    aclTensor* hin, aclTensor* hPost, aclTensor* hRes, aclTensor* hPre, aclTensor* hcBeforeNorm,
    aclTensor* invRms, aclTensor* sumOut, aclTensor* normOut, uint64_t* workspaceSize,
    aclOpExecutor** executor);
ACLNN_API aclnnStatus aclnnMhcPreSinkhorn(void* workspace, uint64_t workspaceSize,
                                          aclOpExecutor* executor, aclrtStream stream);

/* An optional premix mixes hin in place of hPre, which is then always written. Products are always
 * f32. */
ACLNN_API aclnnStatus aclnnMhcPreSinkhornV2GetWorkspaceSize(
    const aclTensor* x, const aclTensor* phi, const aclTensor* alpha, const aclTensor* bias,
    const aclTensor* premix, int64_t hcMult, int64_t numIters, double hcEps, double normEps,
    bool needBackward, bool enableHf32, aclTensor* hin, aclTensor* hPost, aclTensor* hRes,
    aclTensor* hPre, aclTensor* hcBeforeNorm, aclTensor* invRms, aclTensor* sumOut,
    aclTensor* normOut, uint64_t* workspaceSize, aclOpExecutor** executor);
ACLNN_API aclnnStatus aclnnMhcPreSinkhornV2(void* workspace, uint64_t workspaceSize,
                                            aclOpExecutor* executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif
