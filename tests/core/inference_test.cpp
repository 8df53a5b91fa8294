#include "support/harness.h"

namespace foothill::testing {
namespace {

using enum DType;

TensorSpec any_rank(DType dtype = f32) { return {dtype, Shape::unknown_rank()}; }

TEST(Inference, LeakyReluCopiesAndBroadcastsUnknowns) {
  EXPECT_EQ(infer_leaky_relu({f16, {-1, 3}}), (TensorSpec{f16, {-1, 3}}));
  EXPECT_EQ(infer_leaky_relu(any_rank()), any_rank());
  EXPECT_EQ(infer_leaky_relu_backward({f16, {-1, -1, -1, 1, 0}}, {bf16, {9, 1, -1, 5, -1, -1}}),
            (TensorSpec{f32, {9, -1, -1, 5, -1, 0}}));
  EXPECT_EQ(infer_leaky_relu_backward({f64, {3}}, any_rank()), any_rank(f64));
}

TEST(Inference, GegluHalvesWhatItKnows) {
  EXPECT_EQ(infer_geglu({f32, {-1, 8}}).shape, (Shape{-1, 4}));
  EXPECT_EQ(infer_geglu({f32, {-1, 7}}, {.dim = 0}).shape, (Shape{-1, 7}));
  EXPECT_EQ(infer_geglu(any_rank(), {.dim = 5}), any_rank());
  EXPECT_EQ(infer_geglu_backward(any_rank(), {f32, {2, -1}}, {f32, {-1, 3}}).shape, (Shape{2, -1}));
  EXPECT_TRUE(contains(error_of([] { infer_geglu({f32, {-1, 7}}); }), "must be even"));
  EXPECT_TRUE(contains(error_of([] { infer_geglu_backward({f32, {3, -1}}, {f32, {2, -1}}, {}); }),
                       "must be [2, -1]"));
}

TEST(Inference, ChecksInputsAgainstEachOther) {
  EXPECT_TRUE(contains(
      error_of([] { infer_geglu_backward({f32, {4, 3}}, {f32, {-1, -1}}, {f32, {9, 5}}); }),
      "must be [4, 3]"));
  EXPECT_TRUE(contains(error_of([] {
                         infer_leaky_relu_backward({f32, {Index{1} << 40, 1}},
                                                   {f32, {Index{1} << 40}});
                       }),
                       "at most 2^52"));
}

TEST(Inference, QuantisationFollowsItsMode) {
  const TensorSpec x{bf16, {-1, 3, 16}};
  const auto by_token =
      infer_dynamic_quant(x, {bf16, {-1, 16}}, {i32, {2}}, i32, {.symmetric = false});
  EXPECT_EQ(by_token.values, (TensorSpec{i32, {-1, 3, 2}}));
  EXPECT_EQ(by_token.offset, (TensorSpec{f32, {-1, 3}}));
  EXPECT_EQ(infer_dynamic_quant(x, {}, {}, i8, {QuantMode::per_channel}).scale.shape,
            (Shape{-1, 16}));
  EXPECT_EQ(infer_dynamic_quant(any_rank(), {f32, {4}}, {}, i4).scale, any_rank());
  EXPECT_EQ(infer_dynamic_quant(any_rank(), {}, {}, i8, {QuantMode::per_tensor}).scale.shape,
            Shape{1});
  EXPECT_EQ(infer_dequantize(by_token.values, by_token.scale, by_token.offset, bf16), x);
}

TEST(Inference, BlocksPassUnknownsThrough) {
  const Blocks blocks{{2, 3}, {1, 1, 0, 0}};
  EXPECT_EQ(infer_space_to_batch({u8, {-1, 4, -1, -1}}, blocks).shape, (Shape{-1, 3, -1, -1}));
  EXPECT_EQ(infer_batch_to_space({u8, {12, -1, 2}}, blocks).shape, (Shape{2, -1, 6}));
  EXPECT_EQ(infer_batch_to_space(any_rank(), blocks), any_rank());
  EXPECT_TRUE(contains(error_of([] { infer_space_to_batch(any_rank(), {{-1879048192}, {0, 0}}); }),
                       "1 or more"));
}

}  // namespace
}  // namespace foothill::testing
