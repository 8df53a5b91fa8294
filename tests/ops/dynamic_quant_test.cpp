#include <algorithm>
#include <cmath>
#include <limits>

#include "support/harness.h"

namespace foothill::testing {
namespace {

using enum DType;
using Values = std::vector<double>;

class DynamicQuant : public EveryTarget {};
FOOTHILL_ON_EVERY_TARGET(DynamicQuant);

Quantized<Array> quantized(const Array& x, DType dtype, const QuantOptions& options = {}) {
  const Quantized<TensorSpec> specs = infer_dynamic_quant(x.layout(), {}, {}, dtype, options);
  const Quantized<Array> out{Array(specs.values), Array(specs.scale), Array(specs.offset)};
  dynamic_quant(x, {}, {}, out.values, out.scale, out.offset, options);
  return out;
}

Values restored(const Quantized<Array>& q, const Shape& shape) {
  const Array out({f32, shape});
  dequantize(q.values, q.scale, q.offset, out);
  return out.values();
}

TEST(Formats, MatchTheirPublishedValues) {
  for (const auto& [code, value] : {std::pair(0x08U, 1.0),
                                    {0x10, 2},
                                    {0x18, 0.5},
                                    {0x20, 4},
                                    {0x40, 16},
                                    {0x60, 256},
                                    {0x6E, 32768},
                                    {0x7E, 0x1p-15},
                                    {0x01, 0x1p-22}}) {
    EXPECT_EQ(decode(hif8, code), value);
  }
  EXPECT_EQ(decode(f8_e4m3, 0x7E), 448);
  EXPECT_EQ(decode(f8_e4m3, 0x01), 0x1p-9);
  EXPECT_EQ(decode(f8_e5m2, 0x7B), 57344);
  EXPECT_EQ(decode(f16, 0x7BFF), 65504);
  EXPECT_EQ(encode(bf16, 1), 0x3F80U);
}

// With the format's largest value in the row the scale is 1, so every code must be exact.
TEST_P(DynamicQuant, RoundsEveryTieAndItsNeighboursExactly) {
  for (const auto& [dtype, top] :
       {std::pair(i8, 127.0), {i4, 7}, {f8_e4m3, 448}, {f8_e5m2, 57344}, {hif8, 32768}}) {
    Values row{top, -top};
    for (const double value : every_code(bf16).values()) {
      const auto near = static_cast<float>(value);
      if (!(std::abs(value) < top)) continue;
      row.insert(row.end(),
                 {value, std::nextafter(near, 1e9F), std::nextafter(near, -1e9F), value});
    }
    const Array x({f32, {1, std::ssize(row)}}, row);
    const Quantized<Array> q = quantized(x, dtype);
    ASSERT_EQ(q.scale[0], 1);
    for (Index i = 0; i < x.size(); ++i)
      ASSERT_EQ(q.values.code(i), encode(dtype, x[i])) << name(dtype) << " of " << x[i];
  }
}

TEST_P(DynamicQuant, DequantizesEveryCode) {
  for (const DType dtype : {i8, i4, f8_e4m3, f8_e5m2, hif8}) {
    const Array codes = every_code(dtype);
    const Shape row{1, codes.size()};
    const Array out({f32, row});
    dequantize({codes.data(), Layout(dtype, row).on(test_device())}, Array({f32, {1}}, {1}), {},
               out);
    for (Index i = 0; i < codes.size(); ++i) expect_element(out, i, codes[i]);
  }
}

TEST_P(DynamicQuant, PacksTheFirstNibbleLow) {
  const Array x({f16, {1, 8}}, {1, 2, 3, 4, 5, 6, 7, -7});
  EXPECT_EQ(quantized(x, i32).values.code(0), 0x97654321U);
  const Array values = quantized(x, i4).values;
  EXPECT_EQ(values.storage().last(4)[0], std::byte{0x21});
}

TEST_P(DynamicQuant, ZeroAndConstantRowsAreRestored) {
  const Values rows{0, 0, -0.0, 0, 3.5, 3.5, -0.375, -0.375};
  for (const DType dtype : {i8, i4, f8_e4m3, f8_e5m2, hif8}) {
    for (const bool symmetric : {true, false}) {
      const Array x({bf16, {4, 2}}, rows);
      const Quantized<Array> q = quantized(x, dtype, {.symmetric = symmetric});
      EXPECT_EQ(q.scale[0], 0);
      EXPECT_EQ(q.values.code(2), 0U);
      EXPECT_EQ(q.offset.values(), symmetric ? Values{} : Values(4, 0));
      const Values back = restored(q, x.shape());
      for (std::size_t i = 0; i < rows.size(); ++i)
        EXPECT_NEAR(back[i], rows[i], std::abs(rows[i]) * 2e-7);
    }
  }
}

TEST_P(DynamicQuant, ExtremeRowsKeepTheirPrecision) {
  const Array x({f32, {4, 3}}, {3e38, -3e38, 1e38, 3e-38, -2e-38, 1e-38, 1e-41, 0, -5e-42, 1000,
                                1000.25, 1000.125});
  for (const bool symmetric : {true, false}) {
    const Quantized<Array> q = quantized(x, i8, {.symmetric = symmetric});
    const Values back = restored(q, x.shape());
    for (Index i = 0; i < x.size(); ++i) {
      ASSERT_TRUE(std::isfinite(q.scale[i / 3]));
      EXPECT_NEAR(back[i], x[i], 0.7 * q.scale[i / 3]) << i;
    }
  }
}

TEST_P(DynamicQuant, ANanOrInfinitySpoilsOnlyItsOwnSet) {
  for (const double bad : {std::nan(""), -std::numeric_limits<double>::infinity()}) {
    const Array x({f16, {2, 2}}, {bad, 127, 127, 1});
    for (const QuantMode mode : {QuantMode::per_token, QuantMode::per_channel}) {
      const Quantized<Array> q = quantized(x, i8, {mode});
      EXPECT_TRUE(std::isnan(q.scale[0]));
      EXPECT_EQ(q.scale[1], 1);
      EXPECT_EQ(q.values.values(),
                (mode == QuantMode::per_token ? Values{0, 0, 127, 1} : Values{0, 127, 0, 1}));
    }
  }
}

TEST(DynamicQuantGroups, MayBeI64AndEmpty) {
  const Array values({i8, {3, 1}});
  const Array scale({f32, {3}});
  dynamic_quant(Array({f32, {3, 1}}, {127, 127, 127}), Array({f32, {5, 1}}, {9, 2, 9, 4, 9}),
                Array({i64, {5}}, {0, 2, 2, 3, 3}), values, scale);
  EXPECT_EQ(scale.values(), (Values{2, 2, 4}));
}

}  // namespace
}  // namespace foothill::testing
