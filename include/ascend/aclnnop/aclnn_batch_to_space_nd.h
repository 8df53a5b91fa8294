#pragma once

#include "../aclnn/aclnn_base.h"
#include "aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Foothill's own entry, which an NPU lacks. crops holds (before, after) for each spatial axis. */
ACLNN_API aclnnStatus aclnnBatchToSpaceNDGetWorkspaceSize(const aclTensor* x,
                                                          const aclIntArray* blockShape,
                                                          const aclIntArray* crops, aclTensor* out,
                                                          uint64_t* workspaceSize,
                                                          aclOpExecutor** executor);
ACLNN_API aclnnStatus aclnnBatchToSpaceND(void* workspace, uint64_t workspaceSize,
                                          aclOpExecutor* executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif
