#include "foothill/space_to_batch.h"

#include "aclnn/adapter.h"
#include "aclnnop/aclnn_batch_to_space_nd.h"
#include "aclnnop/aclnn_space_to_batch_nd.h"

using namespace foothill::aclnn;

aclnnStatus aclnnSpaceToBatchNDGetWorkspaceSize(const aclTensor* x, const aclIntArray* blockShape,
                                                const aclIntArray* paddings, aclTensor* out,
                                                uint64_t* workspaceSize, aclOpExecutor** executor) {
  const Signature signature{
      {{"x", x}}, {{"out", out}}, {{"blockShape", blockShape}, {"paddings", paddings}}};
  return first_phase(__func__, signature, workspaceSize, executor, [&](const Layouts& t) {
    return foothill::plan_space_to_batch(
        t[0], t[1], {to_ints(blockShape, "blockShape"), to_ints(paddings, "paddings")});
  });
}

aclnnStatus aclnnBatchToSpaceNDGetWorkspaceSize(const aclTensor* x, const aclIntArray* blockShape,
                                                const aclIntArray* crops, aclTensor* out,
                                                uint64_t* workspaceSize, aclOpExecutor** executor) {
  const Signature signature{
      {{"x", x}}, {{"out", out}}, {{"blockShape", blockShape}, {"crops", crops}}};
  return first_phase(__func__, signature, workspaceSize, executor, [&](const Layouts& t) {
    return foothill::plan_batch_to_space(
        t[0], t[1], {to_ints(blockShape, "blockShape"), to_ints(crops, "crops")});
  });
}

FOOTHILL_SECOND_PHASE(aclnnSpaceToBatchND)
FOOTHILL_SECOND_PHASE(aclnnBatchToSpaceND)
