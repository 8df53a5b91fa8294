// Prints: 0.381 0.672 0.834

#include <array>

#include "aclnnop/aclnn_gru.h"
#include "support.h"

int main() {
  const Device device;
  // Three steps of one sample, with one input and one hidden unit. The rows are the gates r, z, n.
  const Tensor<float> x(ACL_FLOAT, {3, 1, 1}, {1, 2, 3});
  Tensor<float> input_weights(ACL_FLOAT, {3, 1}, {0, 0, 1});
  Tensor<float> hidden_weights(ACL_FLOAT, {3, 1}, {0, 0, 0});
  const Tensor<float> output(ACL_FLOAT, {3, 1, 1});
  const Tensor<float> hy(ACL_FLOAT, {1, 1, 1});
  const std::array members{input_weights.release(), hidden_weights.release()};
  const aclTensorList* const params = aclCreateTensorList(members.data(), members.size());
  const bool has_bias = false;
  const int64_t layers = 1;
  const double dropout = 0;
  const bool train = false;
  const bool bidirectional = false;
  const bool batch_first = false;

  device.run(aclnnGRUGetWorkspaceSize, aclnnGRU, x, params, nullptr, nullptr, has_bias, layers,
             dropout, train, bidirectional, batch_first, output, hy, nullptr, nullptr, nullptr,
             nullptr, nullptr);

  for (const float value : output.to_host()) std::printf("%.3f ", value);
  std::puts("");
  check(aclDestroyTensorList(params));
}
