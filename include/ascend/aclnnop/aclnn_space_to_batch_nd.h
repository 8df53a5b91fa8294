#pragma once

#include "../aclnn/aclnn_base.h"
#include "aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Foothill's own entry, which an NPU lacks. paddings holds (before, after) for each spatial axis.
 */
ACLNN_API aclnnStatus aclnnSpaceToBatchNDGetWorkspaceSize(const aclTensor* x,
                                                          const aclIntArray* blockShape,
                                                          const aclIntArray* paddings,
                                                          aclTensor* out, uint64_t* workspaceSize,
                                                          aclOpExecutor** executor);
ACLNN_API aclnnStatus aclnnSpaceToBatchND(void* workspace, uint64_t workspaceSize,
                                          aclOpExecutor* executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif
