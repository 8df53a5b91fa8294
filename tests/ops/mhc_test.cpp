#include "table/mhc.h"

#include <cmath>

#include "support/harness.h"

namespace foothill::testing {
namespace {

using enum DType;

class Mhc : public EveryTarget {};
class MhcOnCpu : public EveryTarget {};

TEST_P(MhcOnCpu, LargerCallsHaveTheSameBitsAtEveryThreadCount) {
  for (const MhcPreConfig& config : {MhcPreConfig{bf16, {1}, 4, 4100},
                                     {f16, {5}, 8, 1030, 3, false, 2, true},
                                     {f32, {3, 67}, 2, 1100, 3, false, 2, true, true, false},
                                     {bf16, {9}, 8, 3, 3, true}}) {
    for (const Case& call : {mhc_pre_case(config), mhc_pre_backward_case(config)}) {
      const Arrays arrays = make_arrays(call, random, all_dense);
      cpu::set_num_threads(1);
      ASSERT_TRUE(runs_right(call, arrays));
      const Bytes alone = snapshot(arrays);
      for (const int threads : {2, 3, 8}) {
        cpu::set_num_threads(threads);
        const BoundCall bound(call, arrays);
        const Plan plan = bound.plan();
        for (const int running : {threads, threads - 1}) {
          for (const Array& output : std::span(arrays).subspan(call.inputs.size())) output.poison();
          cpu::set_num_threads(running);
          bound.run(plan);
          ASSERT_TRUE(snapshot(arrays) == alone)
              << call.label << " on " << running << " of " << threads;
        }
      }
    }
  }
}

TEST_P(MhcOnCpu, PostStreamsRowsThatAreWholePagesApart) {
  for (const DType dtype : {f32, f16, bf16}) {
    // The second length leaves a line after the last turn.
    for (const auto& [n, row_bytes] : {std::pair{4, 4096}, {8, 4096 + 64}}) {
      const Index width = row_bytes / bytes_of(1, dtype);
      for (const Case& call :
           {mhc_post_case(dtype, {3}, n, width), mhc_post_backward_case(dtype, {3}, n, width)}) {
        const Arrays arrays = make_arrays(call, random, all_dense);
        settings.stream_always(false);
        ASSERT_TRUE(runs_right(call, arrays));
        const Bytes cached = snapshot(arrays);
        for (const Array& output : std::span(arrays).subspan(call.inputs.size())) output.poison();
        settings.stream_always(true);
        ASSERT_TRUE(runs_right(call, arrays));
        ASSERT_TRUE(snapshot(arrays) == cached) << call.label;
      }
    }
  }
}

TEST_P(MhcOnCpu, PostInPlaceReadsEachStreamBeforeItIsWritten) {
  settings.stream_always(true);
  const Case call = mhc_post_case(f32, {2}, 4, 1024);
  const Arrays t = make_arrays(call, random, all_dense);
  ASSERT_TRUE(runs_right(call, t));
  mhc_post({t[0], t[1], t[2], t[3]}, t[0]);
  EXPECT_EQ(t[0].values(), t[4].values());
}

TEST_P(Mhc, PostAppliesItsMatrixTransposed) {
  const Array x({bf16, {1, 2, 1}}, {1, 10});
  mhc_post({x, Array({f32, {1, 2, 2}}, {1, 2, 3, 4}), Array({bf16, {1, 1}}, {100}),
            Array({f32, {1, 2}}, {1, 2})},
           x);
  EXPECT_EQ(x.values(), (Doubles{131, 242}));
}

TEST_P(Mhc, ACoefficientThatIsNaNStaysOneWhateverItsPayload) {
  const Array h_post({f32, {1, 1}});
  h_post.set_code(0, 0x7FFFFFFF);
  const Array x({bf16, {1, 1, 2}}, {1, 2});
  mhc_post({x, {}, Array({bf16, {1, 2}}, {1, 1}), h_post}, x);
  EXPECT_TRUE(std::isnan(x[0]) && std::isnan(x[1]));
}

TEST_P(Mhc, EightStreamsHaveAllTheirPermutations) {
  const Array logits({f32, {1, 40320}}, Doubles(40320, 0));
  logits.set(40319, std::log(40321));
  const Array out({f32, {1, 8, 8}});
  mhc_permutations(logits, out);
  // The last permutation reverses the streams, and has half of the weight.
  for (Index i = 0; i < 64; ++i)
    EXPECT_NEAR(out[i], 1. / 16 + (i / 8 + i % 8 == 7 ? 0.5 : 0), 1e-5);
}

FOOTHILL_ON_EVERY_TARGET(Mhc);
FOOTHILL_ON_TARGETS(MhcOnCpu, cpu::simd_targets());

MhcPreOutputs<TensorSpec> infer(const Shape& x, const Shape& phi = {24, -1},
                                const MhcPreOptions& options = {}) {
  return infer_mhc_pre({{bf16, x}, {f32, phi}, {f32, {3}}, {f32, {phi[0]}}}, options);
}

TEST(MhcInference, CopiesUnknownTokensAndWidth) {
  const auto out = infer({-1, 7, 4, -1}, {24, 16384}, {.sinkhorn_iters = 20});
  EXPECT_EQ(out.h_in, (TensorSpec{bf16, {-1, 7, -1}}));
  EXPECT_EQ(out.h_res.shape, (Shape{-1, 7, 4, 4}));
  EXPECT_EQ(out.sums.shape, (Shape{40, -1, 7, 4}));
  EXPECT_EQ(infer({-1, 4, 8}, {32, 32}).h_res.shape, (Shape{-1, 24}));
  EXPECT_EQ(infer_mhc_sinkhorn({f32, {2, 3, -1, 4}}).norms.shape,
            (Shape{Index{2} * 20 * 6 * 4 * 8}));
  EXPECT_EQ(infer_mhc_sinkhorn({f32, {-1, 4, 4}}).sums.shape, (Shape{-1}));
  EXPECT_EQ(infer_mhc_permutations({f32, {-1, 720}}).shape, (Shape{-1, 6, 6}));
}

TEST(MhcInference, AnswersForAnyNumberOfStreams) {
  EXPECT_EQ(infer({1, 1, 4, 4096}, {24, 16384}).h_res.shape, (Shape{1, 1, 4, 4}));
  // Only four streams give 24 rows.
  EXPECT_EQ(infer({1, 1, -1, 4096}).h_res.shape, (Shape{1, 1, 4, 4}));
  EXPECT_EQ(infer({1, 1, -1, 4096}, {-1, -1}).h_post.shape, (Shape{1, 1, -1}));
  EXPECT_FALSE(infer({1, 1, -1, 4096}, {-1, -1}).h_res.shape.has_rank());
  EXPECT_FALSE(infer(Shape::unknown_rank()).h_in.shape.has_rank());
  EXPECT_FALSE(
      infer_mhc_sinkhorn_backward({f32, Shape::unknown_rank()}, {}, {{f32, {-1}}, {f32, {64}}})
          .shape.has_rank());
  for (const Index n : {Index{0}, Index{21}, Index{1} << 40})
    EXPECT_TRUE(contains(error_of([&] { infer({1, 1, n, 4096}); }), "but must have 1 to 8"));
  EXPECT_TRUE(contains(error_of([] { infer({1, 1, -7, 4096}); }), "no length may be negative"));
  EXPECT_TRUE(contains(error_of([] { infer({1, 1, -1, 4096}, {25, -1}); }),
                       "must have n * n + 2n or n! + 2n rows"));
}

}  // namespace
}  // namespace foothill::testing
