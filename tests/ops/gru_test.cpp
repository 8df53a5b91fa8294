#include "table/gru.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "support/harness.h"

namespace foothill::testing {
namespace {

using enum DType;

class Gru : public EveryTarget {};
class GruOnCpu : public EveryTarget {};

Plan plan_of(const Case& call) {
  Layouts layouts(call.inputs.begin(), call.inputs.end());
  layouts.insert(layouts.end(), call.outputs.begin(), call.outputs.end());
  return call.plan(layouts);
}

// These are sized to be split by batch, by units and into pipelines, and to pass the edge of every
// block.
TEST_P(GruOnCpu, LargerModelsHaveTheSameBitsAtEveryThreadCount) {
  for (const GruConfig& config :
       {GruConfig{f32, 20, 1, 3, 270},
        {bf16, 2, 2, 1100, 100, {}, true, true},
        {f32, 110, 1, 530, 9},
        // On 8 threads these have teams, and pipelines, whose samples drop out and join.
        {f32, 30, 3, 8, 400, {1, true, true}, true, true, shrinking(30, 3)},
        {f32, 100, 2, 300, 64, {2, true, true}, true, true, shrinking(100, 2)},
        {f16, 101, 1, 114, 96, {}, true, true},
        {f16, 3, 260, 7, 20, {2, true, true, true}, true, true},
        {f32, 9, 140, 5, 33, {2, true, true}, true, true, shrinking(9, 140)},
        {bf16, 30, 5, 17, 111, {}, false, false}}) {
    for (const Case& call : {gru_case(config), gru_backward_case(config)}) {
      const Arrays arrays = make_arrays(call, random, all_dense);
      cpu::set_num_threads(1);
      ASSERT_TRUE(runs_right(call, arrays));
      const std::span outputs = std::span(arrays).subspan(call.inputs.size());
      const Bytes alone = snapshot(outputs);
      const auto same_again = [&](const Plan& plan) {
        for (const Array& output : outputs) output.poison();
        BoundCall(call, arrays).run(plan);
        return snapshot(outputs) == alone;
      };
      for (const int threads : {2, 3, 8}) {
        cpu::set_num_threads(threads);
        const Plan plan = plan_of(call);
        ASSERT_TRUE(same_again(plan)) << call.label << " on " << threads << " threads";
        cpu::set_num_threads(threads - 1);
        ASSERT_TRUE(same_again(plan)) << call.label << " with a thread too few";
      }
    }
  }
}

TEST_P(GruOnCpu, APlanOutlivesAChangeOfInstructionSet) {
  for (const auto make : {gru_case, gru_backward_case}) {
    const Case call = make({f16, 9, 3, 11, 21, {2}});
    const Arrays arrays = make_arrays(call, random, all_dense);
    const Plan plan = plan_of(call);
    for (const std::string_view target : cpu::simd_targets()) {
      cpu::set_simd_target(target);
      BoundCall(call, arrays).run(plan);
      ASSERT_TRUE(is_right(call, arrays)) << target;
    }
    cpu::set_simd_target(GetParam());
  }
}

TEST_P(Gru, SaturatingInputsGiveNoNaN) {
  for (const DType dtype : kFloatDTypes) {
    for (const double size :
         {100.0, largest_finite(dtype) / 4, std::numeric_limits<double>::infinity()}) {
      const Case call = gru_case({dtype, 6, 2, 1, 7, {}, true, true});
      const Arrays arrays = make_arrays(call, random, all_dense);
      for (Index i = 0; i < arrays[0].size(); ++i) arrays[0].set(i, i % 3 == 0 ? size : -size);
      ASSERT_TRUE(runs_right(call, arrays));
      EXPECT_TRUE(
          std::ranges::all_of(arrays[7].values(), [](double h) { return std::abs(h) <= 1; }));
    }
  }
}

TEST_P(Gru, WeightsChangedInPlaceTakeEffect) {
  for (const Index steps : {1, 40}) {
    const Case call = gru_case({.steps = steps, .hidden = 16});
    const Arrays arrays = make_arrays(call, random, all_dense);
    const BoundCall bound(call, arrays);
    const Plan plan = bound.plan();
    bound.run(plan);
    for (const Array& param : std::span(arrays).subspan(1, 4)) param.set(1, 3);
    ASSERT_FALSE(is_right(call, arrays));
    bound.run(plan);
    ASSERT_TRUE(is_right(call, arrays));
  }
}

FOOTHILL_ON_EVERY_TARGET(Gru);
FOOTHILL_ON_TARGETS(GruOnCpu, cpu::simd_targets());

TEST(GruContract, AShortRowsReversePassStartsAtItsOwnLastStep) {
  // With no weights but this one, z is 1/2 and each step gives (tanh(x) + h) / 2.
  const Array w_ih({f32, {3, 1}}, {0, 0, 1});
  const Array w_hh({f32, {3, 1}}, {0, 0, 0});
  const std::vector<ConstTensor> params{w_ih, w_hh, w_ih, w_hh};
  const Array x({f32, {4, 1}}, {30, 30, 0, -30});
  const Array hx({f32, {2, 2, 1}}, {0, 0, 8, 4});
  const Array output({f32, {4, 2}});
  const Array hy({f32, {2, 2, 1}});
  gru(x, params, hx, Array({i32, {3}}, {2, 1, 1}), output, hy, {}, {1, false, true});
  EXPECT_EQ(output.values(), (Values{0.5, 1.375, 0.5, 2.5, 0.25, 1.75, -0.375, 3.5}));
  EXPECT_EQ(hy.values(), (Values{-0.375, 0.5, 1.375, 2.5}));
}

TEST(GruContract, TheOneCallBackwardMayLeaveOutTheInputsGradient) {
  Random random(seed());
  const Case call = gru_backward_case({});
  const Arrays t = make_arrays(call, random, all_dense);
  const std::vector<ConstTensor> params(t.begin() + 1, t.begin() + 5);
  const std::vector<ConstTensor> saved(t.begin() + 8, t.begin() + 13);
  const std::vector<Tensor> grad_params(t.begin() + 16, t.end());
  gru_backward(t[0], params, t[5], t[6], t[7], saved, {}, t[14], t[15], grad_params);
  for (const Array& gradient : std::span(t).subspan(16)) gradient.poison();
  gru_backward(t[0], params, t[5], t[6], t[7], saved, {}, {}, {}, grad_params);
  EXPECT_TRUE(is_right(call, t));
}

TEST(GruContract, InferenceNeedsOnlyTheActivationsBetweenLayers) {
  const auto growth = [](Index layers) {
    const auto bytes = [&](Index steps) {
      return plan_of(gru_case({f16, steps, 4, 32, 64, {layers}})).workspace_bytes();
    };
    return bytes(20000) - bytes(10000);
  };
  constexpr std::size_t kActivations = std::size_t{10000} * 4 * 64 * 2;
  EXPECT_EQ(growth(1), 0U);
  EXPECT_EQ(growth(2), kActivations);
  EXPECT_EQ(growth(9), 2 * kActivations);
}

TEST(GruContract, InferenceTakesUnknownLengths) {
  const std::vector<TensorSpec> params{
      {f16, {kUnknown, 5}}, {f16, {kUnknown, 4}}, {f16, Shape::unknown_rank()}, {f16, {12, 4}}};
  const GruOptions options{1, false, true, true};
  const GruSpecs specs =
      infer_gru({f16, {kUnknown, 7, kUnknown}}, params, {f16, {2, 3, kUnknown}}, {}, options);
  EXPECT_EQ(specs.output, (TensorSpec{f16, {3, 7, 8}}));
  EXPECT_EQ(specs.hy, (TensorSpec{f16, {2, 3, 4}}));
  EXPECT_EQ(specs.saved, (TensorSpec{f16, {7, 3, 4}}));
  EXPECT_EQ(infer_gru({f16, Shape::unknown_rank()}, params, {}, {}, options).output.shape,
            (Shape{kUnknown, kUnknown, 8}));
  const GruSpecs packed = infer_gru({f16, {9, 5}}, params, {}, {i64, {kUnknown}}, options);
  EXPECT_EQ(packed.output.shape, (Shape{9, 8}));
  EXPECT_EQ(packed.hy.shape, (Shape{2, kUnknown, 4}));
  EXPECT_TRUE(contains(error_of([&] {
                         infer_gru({f16, Shape::unknown_rank()}, params, {}, {i64, {2, 2}},
                                   options);
                       }),
                       "must be [steps]"));
}

TEST(GruContract, AbsurdOptionsAndListsAreRefused) {
  const std::vector<TensorSpec> params{{f32, {12, 5}}, {f32, {12, 4}}};
  const auto error = [&](const GruOptions& options) {
    return error_of([&] { infer_gru({f32, {3, 2, 5}}, params, {}, {}, options); });
  };
  for (const Index layers : {Index{0}, Index{-1}, Index{1025}, std::numeric_limits<Index>::max()})
    EXPECT_EQ(error({layers, false, true}),
              fmt::format("gru: num_layers is {}, but must be 1 to 1024", layers));
  EXPECT_EQ(error({1, true}),
            "gru: params has 2 tensors, but must have 4: num_layers (1) * directions (1) * 4");
  EXPECT_EQ(error({3, false, true}),
            "gru: params has 2 tensors, but must have 12: num_layers (3) * directions (2) * 2");
}

TEST(GruContract, HugeEmptyAxesCostNoTime) {
  constexpr Index kHuge = Index{1} << 44;
  Random random(seed());
  for (const GruConfig& config :
       {GruConfig{f32, kHuge, 0}, {f32, 0, kHuge, 5, 4, {}, false}, {f32, kHuge, 2, 0, 0}}) {
    const Case call = gru_backward_case(config);
    const Arrays arrays = make_arrays(call, random, all_dense);
    BoundCall(call, arrays).run();
    EXPECT_EQ(arrays.back().values(), Values(3 * config.hidden));
  }
}

TEST(GruContract, ABadWorkspaceIsRefused) {
  Random random(seed());
  const Case call = gru_case({.steps = 4000});
  const Arrays t = make_arrays(call, random, all_dense);
  const Plan plan = plan_of(call);
  const auto error = [&](void* memory, std::size_t bytes) {
    return error_of([&] {
      plan.run(
          {t[0].data(), t[1].data(), t[2].data(), t[3].data(), t[4].data(), t[5].data(), nullptr},
          {t[7].data(), t[8].data()}, {static_cast<std::byte*>(memory), bytes});
    });
  };
  EXPECT_EQ(error(nullptr, 0),
            fmt::format("gru: the workspace has 0 bytes, but must have at least {}",
                        plan.workspace_bytes()));
  EXPECT_EQ(error(t[0].data(), plan.workspace_bytes()),
            "gru: the workspace shares memory with x, but must be apart from it");
}

}  // namespace
}  // namespace foothill::testing
