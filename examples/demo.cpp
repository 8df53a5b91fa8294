// An ordinary aclnn program that runs each operator family on large tensors, checks every result
// against plain C++, and prints its speed. Only the first line of its output is Foothill's own.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <numbers>
#include <random>
#include <string>

#include "aclnnop/aclnn_batch_to_space_nd.h"
#include "aclnnop/aclnn_dynamic_quant.h"
#include "aclnnop/aclnn_geglu.h"
#include "aclnnop/aclnn_geglu_backward.h"
#include "aclnnop/aclnn_leaky_relu.h"
#include "aclnnop/aclnn_leaky_relu_backward.h"
#include "aclnnop/aclnn_space_to_batch_nd.h"
#include "foothill/cpu.h"
#include "support.h"

namespace {

constexpr int64_t kRows = 2048;
constexpr int64_t kWidth = 4096;
constexpr size_t kCount = kRows * kWidth;

std::vector<float> random_floats(size_t count, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<float> values(-4, 4);
  std::vector<float> all(count);
  std::ranges::generate(all, [&] { return values(random); });
  return all;
}

class Demo {
 public:
  /// Times an operator that reads and writes `bytes` in all.
  template <class... Call>
  void time(const char* name, size_t bytes, const Call&... call) const {
    std::chrono::duration<double> best{1e9};
    for (int round = 0; round < 10; ++round) {
      const auto start = std::chrono::steady_clock::now();
      device_.run(call...);
      best =
          std::min<std::chrono::duration<double>>(best, std::chrono::steady_clock::now() - start);
    }
    std::printf("%-34s %7.2f ms %7.1f GB/s   ", name, best.count() * 1e3,
                static_cast<double>(bytes) / best.count() / 1e9);
  }

  void verify(const std::function<bool(size_t)>& is_right) {
    size_t wrong = 0;
    for (size_t i = 0; i < kCount; ++i) wrong += is_right(i) ? 0 : 1;
    std::puts(wrong == 0 ? "verified" : ("WRONG in " + std::to_string(wrong) + " places").c_str());
    all_right_ = all_right_ && wrong == 0;
  }

  bool all_right() const { return all_right_; }

 private:
  Device device_;
  bool all_right_ = true;
};

void leaky_relu(Demo& demo) {
  const std::vector<float> values = random_floats(kCount, 1);
  const std::vector<float> gradients = random_floats(kCount, 2);
  const Tensor<float> x(ACL_FLOAT, {kRows, kWidth}, values);
  const Tensor<float> grad(ACL_FLOAT, {kRows, kWidth}, gradients);
  const Tensor<float> out(ACL_FLOAT, {kRows, kWidth});
  float slope = 0.01F;
  const aclScalar* const scalar = aclCreateScalar(&slope, ACL_FLOAT);

  demo.time("aclnnLeakyRelu f32", 2 * x.bytes(), aclnnLeakyReluGetWorkspaceSize, aclnnLeakyRelu, x,
            scalar, out);
  demo.verify([&, got = out.to_host()](size_t i) {
    return got[i] == values[i] * (values[i] > 0 ? 1 : slope);
  });
  demo.time("aclnnLeakyReluBackward f32", 3 * x.bytes(), aclnnLeakyReluBackwardGetWorkspaceSize,
            aclnnLeakyReluBackward, grad, x, scalar, false, out);
  demo.verify([&, got = out.to_host()](size_t i) {
    return got[i] == gradients[i] * (values[i] > 0 ? 1 : slope);
  });
  check(aclDestroyScalar(scalar));
}

void geglu(Demo& demo) {
  const std::vector<aclFloat16> values = to_float16(random_floats(2 * kCount, 3));
  const std::vector<aclFloat16> gradients = to_float16(random_floats(kCount, 4));
  const Tensor<aclFloat16> x(ACL_FLOAT16, {kRows, 2 * kWidth}, values);
  const Tensor<aclFloat16> grad(ACL_FLOAT16, {kRows, kWidth}, gradients);
  const Tensor<aclFloat16> out(ACL_FLOAT16, {kRows, kWidth});
  const Tensor<aclFloat16> gelu(ACL_FLOAT16, {kRows, kWidth});
  const Tensor<aclFloat16> grad_x(ACL_FLOAT16, {kRows, 2 * kWidth});
  const auto left = [](size_t i) { return i + i / kWidth * kWidth; };
  const auto linear = [&](size_t i) -> double { return aclFloat16ToFloat(values[left(i)]); };
  const auto gate = [&](size_t i) -> double { return aclFloat16ToFloat(values[left(i) + kWidth]); };
  const auto below = [](double b) { return std::erfc(-b / std::numbers::sqrt2) / 2; };
  const auto near = [](aclFloat16 got, double wanted) {
    return std::abs(aclFloat16ToFloat(got) - wanted) <= std::abs(wanted) / 1024 + 2e-6;
  };

  demo.time("aclnnGeGlu f16", 2 * x.bytes(), aclnnGeGluGetWorkspaceSize, aclnnGeGlu, x, -1, 0, out,
            gelu);
  demo.verify([&, got = out.to_host()](size_t i) {
    return near(got[i], linear(i) * gate(i) * below(gate(i)));
  });
  demo.time("aclnnGeGluBackward f16", 3 * x.bytes(), aclnnGeGluBackwardGetWorkspaceSize,
            aclnnGeGluBackward, grad, x, gelu, -1, 0, grad_x);
  demo.verify([&, got = grad_x.to_host(), saved = gelu.to_host()](size_t i) {
    const double b = gate(i);
    const double slope = below(b) + b * std::exp(-b * b / 2) / std::sqrt(2 * std::numbers::pi);
    const double g = aclFloat16ToFloat(gradients[i]);
    return near(got[left(i)], g * aclFloat16ToFloat(saved[i])) &&
           near(got[left(i) + kWidth], g * linear(i) * slope);
  });
}

void dynamic_quant(Demo& demo) {
  const std::vector<aclFloat16> values = to_float16(random_floats(kCount, 5));
  const Tensor<aclFloat16> x(ACL_FLOAT16, {kRows, kWidth}, values);
  const Tensor<int8_t> codes(ACL_INT8, {kRows, kWidth});
  const Tensor<float> scales(ACL_FLOAT, {kRows});
  std::vector<float> largest(kRows);
  for (size_t i = 0; i < kCount; ++i)
    largest[i / kWidth] = std::max(largest[i / kWidth], std::abs(aclFloat16ToFloat(values[i])));

  demo.time("aclnnDynamicQuant f16 to int8", x.bytes() + codes.bytes(),
            aclnnDynamicQuantGetWorkspaceSize, aclnnDynamicQuant, x, nullptr, codes, scales);
  demo.verify([&, got = codes.to_host(), scale = scales.to_host()](size_t i) {
    const float step = largest[i / kWidth] / 127;
    return scale[i / kWidth] == step &&
           std::abs(static_cast<float>(got[i]) - aclFloat16ToFloat(values[i]) / step) < 0.501F;
  });
}

void space_to_batch(Demo& demo) {
  const std::vector<float> values = random_floats(kCount, 6);
  const Tensor<float> image(ACL_FLOAT, {1, kRows, kWidth, 1}, values);
  const Tensor<float> batches(ACL_FLOAT, {4, kRows / 2, kWidth / 2, 1});
  const Tensor<float> restored(ACL_FLOAT, {1, kRows, kWidth, 1});
  const aclIntArray* const blocks = aclCreateIntArray(std::vector<int64_t>(2, 2).data(), 2);
  const aclIntArray* const margins = aclCreateIntArray(std::vector<int64_t>(4, 0).data(), 4);

  demo.time("aclnnSpaceToBatchND f32", 2 * image.bytes(), aclnnSpaceToBatchNDGetWorkspaceSize,
            aclnnSpaceToBatchND, image, blocks, margins, batches);
  demo.verify([&, got = batches.to_host()](size_t i) {
    const size_t row = i / kWidth;
    const size_t column = i % kWidth;
    return got[(row % 2 * 2 + column % 2) * kCount / 4 + row / 2 * kWidth / 2 + column / 2] ==
           values[i];
  });
  demo.time("aclnnBatchToSpaceND f32", 2 * image.bytes(), aclnnBatchToSpaceNDGetWorkspaceSize,
            aclnnBatchToSpaceND, batches, blocks, margins, restored);
  demo.verify([&, got = restored.to_host()](size_t i) { return got[i] == values[i]; });
  check(aclDestroyIntArray(blocks));
  check(aclDestroyIntArray(margins));
}

}  // namespace

int main() {
  Demo demo;
  std::printf("Standing in for an %s with %s on %d threads\n\n", aclrtGetSocName(),
              std::string(foothill::cpu::simd_target()).c_str(), foothill::cpu::num_threads());
  leaky_relu(demo);
  geglu(demo);
  dynamic_quant(demo);
  space_to_batch(demo);
  return demo.all_right() ? EXIT_SUCCESS : EXIT_FAILURE;
}
