// Prints: codes 127 -32 2 0 127 -127 scales 0.5 4

#include "aclnnop/aclnn_dynamic_quant.h"
#include "support.h"

int main() {
  const Device device;
  const Tensor<aclFloat16> x(ACL_FLOAT16, {2, 3}, to_float16({63.5, -16, 1, 1, 508, -508}));
  const Tensor<int8_t> codes(ACL_INT8, {2, 3});
  const Tensor<float> scales(ACL_FLOAT, {2});
  const aclTensor* const no_smoothing = nullptr;

  device.run(aclnnDynamicQuantGetWorkspaceSize, aclnnDynamicQuant, x, no_smoothing, codes, scales);

  std::printf("codes");
  for (const int8_t code : codes.to_host()) std::printf(" %d", code);
  std::printf(" scales");
  for (const float scale : scales.to_host()) std::printf(" %g", scale);
  std::puts("");
}
