// Prints: -0.5 -0.25 0 3

#include "aclnnop/aclnn_leaky_relu.h"
#include "support.h"

int main() {
  const Device device;
  const Tensor<float> x(ACL_FLOAT, {2, 2}, {-2, -1, 0, 3});
  const Tensor<float> out(ACL_FLOAT, {2, 2});
  float slope_value = 0.25F;
  const aclScalar* const slope = aclCreateScalar(&slope_value, ACL_FLOAT);

  device.run(aclnnLeakyReluGetWorkspaceSize, aclnnLeakyRelu, x, slope, out);

  for (const float value : out.to_host()) std::printf("%g ", value);
  std::puts("");
  return aclDestroyScalar(slope);
}
