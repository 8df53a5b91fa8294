// Prints: 0 2 0 5 1 3 4 6 and back 1 2 3 4 5 6

#include "aclnnop/aclnn_batch_to_space_nd.h"
#include "aclnnop/aclnn_space_to_batch_nd.h"
#include "support.h"

int main() {
  const Device device;
  const Tensor<int32_t> x(ACL_INT32, {2, 3}, {1, 2, 3, 4, 5, 6});
  const Tensor<int32_t> batches(ACL_INT32, {4, 2});
  const Tensor<int32_t> restored(ACL_INT32, {2, 3});
  const std::vector<int64_t> block_lengths{2};
  const std::vector<int64_t> before_and_after{1, 0};
  const aclIntArray* const blocks = aclCreateIntArray(block_lengths.data(), block_lengths.size());
  const aclIntArray* const margins =
      aclCreateIntArray(before_and_after.data(), before_and_after.size());

  device.run(aclnnSpaceToBatchNDGetWorkspaceSize, aclnnSpaceToBatchND, x, blocks, margins, batches);
  device.run(aclnnBatchToSpaceNDGetWorkspaceSize, aclnnBatchToSpaceND, batches, blocks, margins,
             restored);

  for (const int32_t value : batches.to_host()) std::printf("%d ", value);
  std::printf("and back");
  for (const int32_t value : restored.to_host()) std::printf(" %d", value);
  std::puts("");
  check(aclDestroyIntArray(blocks));
  check(aclDestroyIntArray(margins));
}
