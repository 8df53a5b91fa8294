#include "support/harness.h"
#include "table/gru.h"

namespace foothill::testing {
namespace {

using enum DType;

/// Matrix `i` of a tensor of rank 3.
Tensor matrix(const Array& array, Index i) {
  const Layout& all = array.layout();
  return {static_cast<std::byte*>(array.data()) + bytes_of(i * all.strides[0], all.dtype),
          all.dtype,
          {all.shape[1], all.shape[2]},
          {all.strides[1], all.strides[2]}};
}

std::vector<ConstTensor> params_of(const GruConfig& config, const Arrays& arrays) {
  return {arrays.begin() + 1, arrays.begin() + 1 + config.params()};
}

class Stream : public EveryTarget {};

TEST_P(Stream, FollowsTheWholeSequenceOnItsOwnWeights) {
  for (const GruConfig& config :
       {GruConfig{f32, 7, 1, 1, 8}, {f16, 4, 3, 9, 37, {3}}, {bf16, 5, 9, 33, 21, {2, false}}}) {
    for (const View view : {View::dense, View::every_other, View::reversed}) {
      const Case call = gru_case(config);
      const Arrays t = make_arrays(call, random, [&](std::size_t) { return view; });
      const Index hx = 1 + config.params();
      GruStream stream(params_of(config, t), config.batch, config.options);
      const Values weights = t[2].values();
      t[2].poison();

      stream.step(matrix(t[0], 0), matrix(t[hx + 2], 0));
      stream.reset(t[hx]);
      for (Index step = 0; step < config.steps; ++step)
        stream.step(matrix(t[0], step), matrix(t[hx + 2], step));
      stream.read_state(t[hx + 3]);
      for (Index i = 0; i < t[2].size(); ++i) t[2].set(i, weights[i]);
      ASSERT_TRUE(is_right(call, t));

      stream.reset();
      stream.read_state(t[hx + 3]);
      EXPECT_EQ(t[hx + 3].values(), Values(t[hx + 3].size()));
    }
  }
}

FOOTHILL_ON_TARGETS(Stream, cpu::simd_targets());

class StreamContract : public ::testing::Test {
 protected:
  const GruConfig config{f32, 1, 2, 300, 300, {2}};
  Random random{seed()};
  const Arrays t = make_arrays(gru_case(config), random, all_dense);
  const Tensor x = matrix(t[0], 0);
  const Tensor output = matrix(t[11], 0);
};

TEST_F(StreamContract, RefusalsNameTheCause) {
  const auto params = params_of(config, t);
  EXPECT_TRUE(contains(error_of([&] { GruStream(params, 1, {1, true, true}); }),
                       "GruStream: bidirectional is true"));
  EXPECT_EQ(error_of([&] { GruStream(params, 0, {2}); }),
            "GruStream: batch is 0, but must be 1 or more");
  EXPECT_TRUE(
      contains(error_of([&] { GruStream(params, Index{1} << 60, {2}); }), "over 2^56 bytes"));
  EXPECT_TRUE(contains(error_of([&] { GruStream(params, 1, {}); }), "params has 8 tensors"));

  GruStream stream(params, 2, config.options);
  EXPECT_EQ(error_of([&] { stream.step(t[0], output); }),
            "GruStream: x is f32[1, 2, 300], but its shape must be [2, 300]");
  EXPECT_EQ(error_of([&] { stream.step(x, {nullptr, output}); }),
            "GruStream: output is f32[2, 300], but its address is null");
  EXPECT_TRUE(contains(error_of([&] { stream.step(x, {output.data, f32, {2, 300}, {0, 1}}); }),
                       "shares memory with itself"));
  EXPECT_TRUE(contains(error_of([&] { stream.reset(x); }), "hx is f32[2, 300]"));
  stream.read_state(t[12]);
  EXPECT_EQ(t[12].values(), Values(t[12].size()));
}

}  // namespace
}  // namespace foothill::testing
