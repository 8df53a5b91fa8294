#pragma once

#include "../aclnn/aclnn_base.h"
#include "aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

/* gradHRes is required even if hRes is null. */
ACLNN_API aclnnStatus aclnnMhcPostBackwardGetWorkspaceSize(
    const aclTensor* gradOutput, const aclTensor* x, const aclTensor* hRes, const aclTensor* hOut,
    const aclTensor* hPost, aclTensor* gradX, aclTensor* gradHRes, aclTensor* gradHOut,
    aclTensor* gradHPost, uint64_t* workspaceSize, aclOpExecutor** executor);
ACLNN_API aclnnStatus aclnnMhcPostBackward(void* workspace, uint64_t workspaceSize,
                                           aclOpExecutor* executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif
