// What only the CUDA back end has. The conformance tests run on it too.

#include <algorithm>

#include "support/harness.h"
#include "table/gru.h"
#include "table/mhc.h"

#if FOOTHILL_HAS_CUDA
#include "cuda/runtime.h"
#endif

namespace foothill::testing {
namespace {

using enum DType;

TEST(NoGpu, AskingForOneSaysWhyThereIsNone) {
  if (cuda::device_count() > 0) GTEST_SKIP() << "there is a GPU";
  const Layout x = Layout(f32, {4}).on(Device::cuda);
  const std::array<std::function<void()>, 3> attempts{
      [&] { plan_leaky_relu(x, x); }, [] { const Workspace unused(8, Device::cuda); },
      [] { const cuda::Scope unused({.device = 0}); }};
  for (const auto& attempt : attempts) {
    try {
      attempt();
      ADD_FAILURE() << "accepted";
    } catch (const cuda::Failure& failure) {
      EXPECT_TRUE(contains(failure.what(),
                           cuda::is_built() ? "but this machine has no" : "has no CUDA back end"));
    }
  }
}

TEST(Devices, MayNotBeMixed) {
  const Layout x(f32, {4});
  EXPECT_EQ(error_of([&] { plan_leaky_relu(x.on(Device::cuda), x); }),
            "leaky_relu: out is on the CPU, but must be on a GPU, as x is");
  const Array weights({f32, {3, 1}});
  const std::vector params(2, ConstTensor(weights).on(Device::cuda));
  EXPECT_EQ(error_of([&] { const GruStream unused(params, 1, {1, false}); }),
            "GruStream: params[0] is on a GPU, but must be on the CPU");
}

#if FOOTHILL_HAS_CUDA

class Gpu : public ::testing::Test {
 protected:
  void SetUp() override {
    FOOTHILL_SKIP_WITHOUT(Device::cuda);
    Settings::use(kGpuTarget);
  }

  /// False for the stand-in, which has no time for large shapes.
  static bool is_real() {
    std::size_t free = 0;
    std::size_t total = 0;
    cuda::check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
    return total > std::size_t{15} << 30;
  }

  void expect_right_twice(const Case& call, View view = View::dense) {
    const Arrays arrays = make_arrays(call, random, [view](std::size_t) { return view; });
    EXPECT_TRUE(runs_right(call, arrays));
    const Bytes first = snapshot(arrays);
    for (const Array& output : std::span(arrays).subspan(call.inputs.size())) output.poison();
    BoundCall(call, arrays).run();
    EXPECT_TRUE(snapshot(arrays) == first) << call.label;
  }

  Settings settings;
  Random random{seed()};
};

TEST_F(Gpu, HostMemoryIsRefused) {
  std::array<float, 4> host{};
  const Array out({f32, {4}});
  EXPECT_TRUE(
      contains(error_of([&] { leaky_relu(Tensor(host.data(), f32, {4}).on(Device::cuda), out); }),
               "but must be in memory that GPU 0 can reach"));
  EXPECT_TRUE(contains(error_of([] { const cuda::Scope unused({.device = 1000}); }),
                       "device is 1000, but must be 0 to "));
}

TEST_F(Gpu, APlanAndItsMemoryBelongToOneGpu) {
  if (cuda::device_count() < 2) GTEST_SKIP() << "there is one GPU";
  const Array x({f32, {1}}, {-1});
  const Plan plan = plan_leaky_relu(x.layout(), x.layout(), 2);
  void* const address = x.data();
  {
    const cuda::Scope scope({.device = 1});
    EXPECT_EQ(error_of([&] { plan.run({address}, {address}); }),
              "leaky_relu: the current GPU is 1, but must be 0, for which the plan was made");
    EXPECT_TRUE(contains(error_of([&] { leaky_relu(x, x); }), "memory that GPU 1 can reach"));
  }
  plan.run({address}, {address});
  EXPECT_EQ(x[0], -2);
}

TEST_F(Gpu, WorkGoesOnTheStreamOfTheScope) {
  cudaStream_t stream = nullptr;
  cuda::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking),
              "cudaStreamCreateWithFlags");
  const Array x({f32, {2, 2}}, {1, -254, 3, 4});
  const Array values({i8, {2, 2}});
  const Array scale({f32, {1}});
  float found = 0;
  {
    const cuda::Scope scope({.stream = stream, .device = 0});
    dynamic_quant(x, {}, {}, values, scale, {}, {QuantMode::per_tensor});
  }
  cuda::check(cudaMemcpyAsync(&found, scale.data(), sizeof found, cudaMemcpyDefault, stream),
              "cudaMemcpyAsync");
  cuda::check(cudaStreamSynchronize(stream), "cudaStreamSynchronize");
  EXPECT_EQ(found, 2);
  cuda::check(cudaStreamDestroy(stream), "cudaStreamDestroy");
}

// These are sized for one block, for teams, for more samples than a team holds, and for a product
// in each round.
TEST_F(Gpu, EachWayToRunAGru) {
  std::vector<GruConfig> configs{{f32, 12, 2, 3, 128},
                                 {bf16, 9, 1, 5, 170, {}, true, true},
                                 {f32, 8, 3, 4, 150, {1, true, true}, true, true, shrinking(8, 3)},
                                 {f16, 3, 70, 7, 20, {2, true, true, true}, true, true},
                                 {f32, 500, 2, 1, 3, {}, true, true, shrinking(500, 2)},
                                 {f16, 3, 5, 4, 270, {1, true, true}, true, true, shrinking(3, 5)}};
  if (is_real()) {
    configs.insert(configs.end(),
                   {{f32, 40, 1, 30, 512},
                    {f32, 12, 16, 9, 1024, {}, true, true},
                    {bf16, 30, 50, 20, 201, {2, true, true}, true, true, shrinking(30, 50)},
                    {f32, 3, 40, 8, 1500, {}, true, true, shrinking(3, 40)},
                    {f16, 2, 3, 8, 1100, {1, true, true}, true, true},
                    {f32, 9, 2000, 5, 17, {}, true, true}});
  }
  for (const GruConfig& config : configs) {
    for (const Case& call : {gru_case(config), gru_backward_case(config)})
      expect_right_twice(call, config.dtype == f16 ? View::transposed : View::dense);
  }
}

TEST_F(Gpu, BatchSizesMayStayOnTheCpu) {
  const Case call = gru_case({f32, 4, 3, 2, 5, {}, true, false, shrinking(4, 3)});
  Arrays arrays = make_arrays(call, random, all_dense);
  test_device() = Device::cpu;
  Array& batch_sizes = arrays[call.inputs.size() - 1];
  batch_sizes = Array(batch_sizes.layout(), batch_sizes.values());
  EXPECT_TRUE(runs_right(call, arrays));
}

TEST_F(Gpu, QuantisedSetsThatBlocksShare) {
  const Operator& op = *std::ranges::find(operators(), "dynamic_quant", &Operator::name);
  for (const Shape& shape : {Shape{2, 33000}, Shape{2, 700, 24}}) {
    std::vector<Case> calls;
    std::ranges::sample(op.cases(shape), std::back_inserter(calls), 12, random);
    for (const Case& call : calls)
      expect_right_twice(call, random() % 2 == 0 ? View::dense : View::padded);
  }
}

TEST_F(Gpu, StreamsOfSeveralSegments) {
  std::vector<MhcPreConfig> configs{{bf16, {35}, 4, 520, 3, false, 20, false, false, false},
                                    {f32, {2}, 5, 1032, 3, true, {}, true}};
  if (is_real()) {
    configs.insert(configs.end(), {{f16, {700}, 4, 2048, 3, false, 20, true, false, false},
                                   {f32, {3, 67}, 2, 1100, 3, false, 1000, true, true, false},
                                   {bf16, {9}, 8, 3, 3, true}});
  }
  for (const MhcPreConfig& c : configs) {
    for (const Case& call : {mhc_pre_case(c), mhc_pre_backward_case(c),
                             mhc_post_case(c.dtype, c.tokens, c.n, c.width)})
      expect_right_twice(call);
  }
}

TEST_F(Gpu, ATokenHasTheSameBitsInAnyBatchOrLayout) {
  const Case batch = mhc_pre_case({bf16, {21}, 4, 600, 3, false, 20, false, false, false});
  const Case alone = mhc_pre_case({bf16, {1}, 4, 600, 3, false, 20, false, false, false});
  const Arrays all = make_arrays(batch, random, all_dense);
  Arrays last = make_arrays(alone, random, [](std::size_t) { return View::misaligned; });
  std::copy_n(all.begin() + 1, 3, last.begin() + 1);
  const auto of_last = [&](std::size_t tensor, Index i) {
    return all[tensor].code(all[tensor].size() - last[tensor].size() + i);
  };
  for (Index i = 0; i < last[0].size(); ++i) last[0].set_code(i, of_last(0, i));
  BoundCall(batch, all).run();
  BoundCall(alone, last).run();
  for (std::size_t tensor = batch.inputs.size(); tensor < all.size(); ++tensor) {
    for (Index i = 0; i < last[tensor].size(); ++i)
      ASSERT_EQ(last[tensor].code(i), of_last(tensor, i)) << tensor;
  }
}

TEST_F(Gpu, MoreThanFourBillionElements) {
  if (!is_real()) GTEST_SKIP() << "it needs 13 GB";
  constexpr Index kCount = (Index{1} << 32) + 64;
  const auto x = gpu_memory(2 * kCount);
  const auto codes = gpu_memory(kCount);
  const auto on_gpu = [](void* data, DType dtype, const Shape& shape) {
    return Tensor(data, dtype, shape).on(Device::cuda);
  };
  const auto byte_at = [](const std::byte* address) {
    std::int8_t value = 0;
    gpu_copy(&value, address, 1);
    return value;
  };
  cuda::check(cudaMemsetAsync(x.get(), 0, 2 * kCount, nullptr), "cudaMemsetAsync");
  const std::array marks{Index{5}, Index{1} << 31, Index{1} << 32, kCount - 1};
  const std::uint64_t code = encode(bf16, -127);
  for (const Index mark : marks) gpu_copy(x.get() + 2 * mark, &code, 2);

  leaky_relu(on_gpu(x.get(), bf16, {kCount}), on_gpu(x.get(), bf16, {kCount}), -2);
  const Array scale({f32, {1}});
  dynamic_quant(on_gpu(x.get(), bf16, {1, kCount}), {}, {}, on_gpu(codes.get(), i8, {1, kCount}),
                scale);
  EXPECT_EQ(scale[0], 2);
  space_to_batch(on_gpu(codes.get(), i8, {1, kCount}), on_gpu(x.get(), i8, {2, kCount / 2}),
                 {{2}, {0, 0}});
  for (const Index mark : marks) {
    EXPECT_EQ(byte_at(codes.get() + mark - 2), 0);
    EXPECT_EQ(byte_at(x.get() + mark % 2 * (kCount / 2) + mark / 2), 127);
  }
}

#endif

}  // namespace
}  // namespace foothill::testing
