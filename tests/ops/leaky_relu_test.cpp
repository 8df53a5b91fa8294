#include <bit>
#include <cmath>
#include <limits>

#include "support/harness.h"

namespace foothill::testing {
namespace {

using enum DType;
constexpr double kInf = std::numeric_limits<double>::infinity();

class LeakyRelu : public EveryTarget {};
FOOTHILL_ON_EVERY_TARGET(LeakyRelu);

std::vector<double> apply(DType dtype, const std::vector<double>& values, double slope) {
  const Array x({dtype, {std::ssize(values)}}, values);
  leaky_relu(x, x, slope);
  return x.values();
}

TEST_P(LeakyRelu, EverySlopeIsOrdinary) {
  for (const DType dtype : {f32, f16, bf16, f64}) {
    EXPECT_EQ(apply(dtype, {-1, 1}, 2), (std::vector<double>{-2, 1}));
    EXPECT_EQ(apply(dtype, {-4, 4}, -0.5), (std::vector<double>{2, 4}));
    const std::vector<double> flat = apply(dtype, {std::nan(""), -kInf, -3, kInf}, 0);
    EXPECT_TRUE(std::isnan(flat[0]) && std::isnan(flat[1]));
    EXPECT_TRUE(flat[2] == 0 && std::signbit(flat[2]));
    EXPECT_EQ(flat[3], kInf);
    EXPECT_TRUE(std::isnan(apply(dtype, {-1}, std::bit_cast<double>(~std::uint64_t{0} >> 1))[0]));
  }
}

TEST_P(LeakyRelu, Every16BitInput) {
  for (const DType dtype : {f16, bf16}) {
    const Array x = every_code(dtype);
    for (const float slope : {0.01F, 0.5F, -3.0F}) {
      const Array out(x.layout());
      leaky_relu(x, out, slope);
      for (Index i = 0; i < x.size(); ++i)
        expect_element(out, i, x[i] > 0 ? x[i] : rounded(f32, slope * x[i]));
    }
  }
}

TEST_P(LeakyRelu, NarrowingF64RoundsOnce) {
  // Rounding through f32 would land on a tie, and then go down.
  for (const auto& [dtype, step] : {std::pair(f16, 0x1p-10), std::pair(bf16, 0x1p-7)}) {
    const Array out({dtype, {1}});
    leaky_relu(Array({f64, {1}}, {1 + step / 2 + 0x1p-40}), out);
    EXPECT_EQ(out[0], 1 + step);
  }
}

TEST_P(LeakyRelu, NoNanPayloadIsRoundedAway) {
  const Array x({f32, {3}});
  const Array ones({f32, {3}}, {1, 1, 1});
  for (Index i = 0; const std::uint64_t code : {0x7F800001U, 0x7FFFFFFFU, 0xFFFF8000U})
    x.set_code(i++, code);
  for (const DType dtype : {f16, bf16}) {
    const Array out({dtype, {3}});
    leaky_relu_backward(x, ones, out);
    for (const double value : out.values()) EXPECT_TRUE(std::isnan(value)) << name(dtype);
  }
}

TEST(LeakyReluShapes, RankZeroAndRankEight) {
  for (const Shape& shape : {Shape{}, Shape{2, 1, 2, 3, 1, 2, 2, 3}}) {
    Random random(seed());
    const Array x({f64, shape}, View::column_major);
    const Array out({f64, shape}, View::padded);
    x.randomize(random);
    leaky_relu(x, out, 0.1);
    for (Index i = 0; i < x.size(); ++i) EXPECT_EQ(out[i], x[i] > 0 ? x[i] : 0.1 * x[i]);
  }
}

}  // namespace
}  // namespace foothill::testing
