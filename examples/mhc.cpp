// Prints: 1.5 3.0 4.5

// One hyper-connection as DeepSeek-V4 has it. An NPU needs 16-bit streams of a width like this.

#include "aclnnop/aclnn_mhc_post.h"
#include "aclnnop/aclnn_mhc_pre.h"
#include "aclnnop/aclnn_mhc_sinkhorn.h"
#include "support.h"

int main() {
  const Device device;
  constexpr int64_t kStreams = 4;
  constexpr int64_t kWidth = 128;
  constexpr int64_t kRows = kStreams * (kStreams + 2);
  // One token, whose streams are zero but for the first. Parameters of zero mix them evenly.
  std::vector<float> values(kStreams * kWidth);
  values[0] = 2;
  values[1] = 4;
  values[2] = 6;
  const Tensor<aclFloat16> x(ACL_FLOAT16, {1, kStreams, kWidth}, to_float16(values));
  const Tensor<float> phi(ACL_FLOAT, {kRows, kStreams * kWidth},
                          std::vector<float>(kRows * kStreams * kWidth));
  const Tensor<float> alpha(ACL_FLOAT, {3}, {1, 1, 1});
  const Tensor<float> bias(ACL_FLOAT, {kRows}, std::vector<float>(kRows));
  const Tensor<aclFloat16> h_in(ACL_FLOAT16, {1, kWidth});
  const Tensor<float> h_post(ACL_FLOAT, {1, kStreams});
  const Tensor<float> logits(ACL_FLOAT, {1, kStreams, kStreams});
  const Tensor<float> h_res(ACL_FLOAT, {1, kStreams, kStreams});
  const Tensor<aclFloat16> next(ACL_FLOAT16, {1, kStreams, kWidth});

  device.run(aclnnMhcPreGetWorkspaceSize, aclnnMhcPre, x, phi, alpha, bias, nullptr, 1e-6, 1e-6,
             h_in, h_post, logits, nullptr, nullptr, nullptr);
  device.run(aclnnMhcSinkhornGetWorkspaceSize, aclnnMhcSinkhorn, logits, 1e-6F, 20, h_res, nullptr,
             nullptr);
  // A sublayer would turn h_in into h_out. This one changes nothing.
  device.run(aclnnMhcPostGetWorkspaceSize, aclnnMhcPost, x, h_res, h_in, h_post, next);

  const std::vector<aclFloat16> result = next.to_host();
  for (int d = 0; d < 3; ++d) std::printf("%.1f ", aclFloat16ToFloat(result[d]));
  std::puts("");
}
