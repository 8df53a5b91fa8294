// Prints: 1.68 -0.48

#include "aclnnop/aclnn_geglu.h"
#include "support.h"

int main() {
  const Device device;
  const Tensor<aclFloat16> x(ACL_FLOAT16, {1, 4}, to_float16({2, 3, 1, -1}));
  const Tensor<aclFloat16> out(ACL_FLOAT16, {1, 2});
  const Tensor<aclFloat16> gelu(ACL_FLOAT16, {1, 2});
  const int64_t dim = -1;
  const int64_t tanh_form = 1;

  device.run(aclnnGeGluGetWorkspaceSize, aclnnGeGlu, x, dim, tanh_form, out, gelu);

  for (const aclFloat16 value : out.to_host()) std::printf("%.2f ", aclFloat16ToFloat(value));
  std::puts("");
}
