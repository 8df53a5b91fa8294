#include "table/space_to_batch.h"

#include "support/harness.h"

namespace foothill::testing {
namespace {

using enum DType;
using Values = std::vector<double>;

class SpaceToBatch : public EveryTarget {};
FOOTHILL_ON_EVERY_TARGET(SpaceToBatch);

Values moved(const Shape& shape, const Values& values, const Blocks& blocks) {
  const Array x({f32, shape}, values);
  const Array out(infer_space_to_batch(x.layout(), blocks));
  space_to_batch(x, out, blocks);
  return out.values();
}

TEST_P(SpaceToBatch, KnownValues) {
  EXPECT_EQ(moved({2, 3}, {1, 2, 3, 4, 5, 6}, {{2}, {1, 0}}), (Values{0, 2, 0, 5, 1, 3, 4, 6}));
  EXPECT_EQ(moved({1, 1}, {7}, {{4}, {0, 3}}), (Values{7, 0, 0, 0}));
  EXPECT_EQ(moved({1, 0, 2}, {}, {{2}, {1, 1}}), Values(4, 0));
  EXPECT_EQ(moved({1, 2, 0}, {}, {{2}, {0, 0}}), Values{});
  EXPECT_EQ(infer_space_to_batch({f32, {1, 2, 5, 5}}, {{1, 1, 2}, {0, 0, 0, 0, 1, 2}}).shape,
            (Shape{2, 2, 5, 4}));
}

TEST_P(SpaceToBatch, AnyRankBlocksAndMargins) {
  const auto below = [&](Index limit) { return static_cast<Index>(random() % limit); };
  for (int round = 0; round < 1200; ++round) {
    const Index rank = 2 + below(round % 4 == 0 ? 7 : 3);
    const Index long_axis = below(rank);
    Shape shape;
    for (Index axis = 0; axis < rank; ++axis)
      shape.push_back(axis == long_axis && rank < 5 ? below(400)
                      : below(30) == 0              ? 0
                                                    : 1 + below(3));
    Blocks blocks;
    for (int axis = 1, last = static_cast<int>(1 + below(rank - 1)); axis <= last; ++axis) {
      const Index block = 1 + below(rank > 4 ? 2 : (axis == last && below(4) == 0 ? 40 : 4));
      const Index before = below(2) * below(rank > 4 ? 2 : 6);
      blocks.shape.push_back(block);
      blocks.margins.insert(blocks.margins.end(),
                            {before, round_up(shape[axis] + before, block) - shape[axis] - before +
                                         below(8) / 7 * block});
    }
    const DType dtype = std::array{u8, f16, f32, c64}[below(4)];
    settings.stream_always(below(2) == 0);
    const Case call = space_batch_case(round % 2 == 0, {dtype, shape}, blocks);
    const auto view_of = [&](std::size_t) {
      return below(2) == 0 ? View::dense : static_cast<View>(below(11));
    };
    ASSERT_TRUE(runs_right(call, make_arrays(call, random, view_of)));
  }
}

TEST_P(SpaceToBatch, TransposedImagesOfManyChannels) {
  const auto input_only = [](std::size_t i) { return i == 0 ? View::transposed : View::dense; };
  for (const DType dtype : {u8, f16, f32, f64}) {
    for (const Index block : {2, 4}) {
      for (Index width = 2; width < 80; width += 1 + width / 8) {
        const auto channels = static_cast<Index>(2 + random() % 40);
        const Case call = space_batch_case(true, {dtype, {2, width, channels}},
                                           {{block}, {round_up(width, block) - width, 0}});
        ASSERT_TRUE(runs_right(call, make_arrays(call, random, input_only)));
      }
    }
  }
}

TEST_P(SpaceToBatch, ABlockLongerThanATile) {
  for (const bool to_batch : {true, false}) {
    const Case call = space_batch_case(to_batch, {f64, {1, 2990}}, {{1500}, {7, 3}});
    EXPECT_TRUE(runs_right(call, make_arrays(call, random, all_dense)));
  }
}

TEST(SpaceToBatchSizes, HugeBlocksOfAnEmptyTensorCostNothing) {
  const Blocks blocks{{Index{1} << 50}, {0, Index{1} << 50}};
  const TensorSpec out = infer_space_to_batch({u8, {0, 0}}, blocks);
  EXPECT_EQ(out.shape, (Shape{0, 1}));
  space_to_batch({nullptr, u8, {0, 0}}, {nullptr, out}, blocks);
}

}  // namespace
}  // namespace foothill::testing
