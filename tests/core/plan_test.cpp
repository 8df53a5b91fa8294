#include <limits>
#include <set>

#include "support/harness.h"

namespace foothill::testing {
namespace {

using enum DType;

TEST(Plans, RefuseLayoutsThatNoMemoryHas) {
  const Layout good(f32, {2, 3});
  const auto error_for = [&](const Layout& x, const Layout& out) {
    return error_of([&] { plan_leaky_relu(x, out); });
  };
  EXPECT_EQ(
      error_for({f32, {-1, 3}}, good),
      "leaky_relu: x is f32[-1, 3], but only shape inference takes unknown or negative lengths");
  EXPECT_EQ(error_for({f32, {-7, 3}}, good),
            "leaky_relu: x is f32[-7, 3], but no length may be negative");
  EXPECT_EQ(error_for({f32, {2, 3}, {1}}, good),
            "leaky_relu: x is f32[2, 3] with strides [1], but must have one stride per axis");
  for (const Index stride :
       {std::numeric_limits<Index>::min(), std::numeric_limits<Index>::max(), Index{1} << 52}) {
    EXPECT_TRUE(
        contains(error_for({f32, {2, 3}, {stride, 1}}, good), "may span at most 2^52 elements"));
  }
  EXPECT_TRUE(contains(error_for(good, {f32, {2, 3}, {0, 1}}), "out shares memory with itself"));
  EXPECT_EQ(error_of([] { Shape{1, 1, 1, 1, 1, 1, 1, 1, 1}; }), "a shape can have at most 8 axes");
  EXPECT_TRUE(contains(
      error_of([] { plan_dequantize({i4, {2, 2}, {3, 1}}, {f32, {2}}, {}, {f32, {2, 2}}); }),
      "the others even"));
}

TEST(Plans, IgnoreTheStridesOfAxesWithOneElement) {
  constexpr Index kJunk = std::numeric_limits<Index>::min();
  const Array x({f32, {1, 2, 1}}, {-1, 1});
  leaky_relu({x.data(), f32, x.shape(), {kJunk, 1, 7}}, {x.data(), f32, x.shape(), {0, 1, kJunk}},
             3);
  EXPECT_EQ(x.values(), (std::vector<double>{-3, 1}));
}

TEST(Plans, RefuseBadAddresses) {
  const Array x({f32, {4}});
  const Plan plan = plan_leaky_relu({f32, {3}}, {f32, {3}});
  EXPECT_EQ(error_of([&] { plan.run({nullptr}, {x.data()}); }),
            "leaky_relu: x is f32[3], but its address is null");
  EXPECT_TRUE(contains(error_of([&] { plan.run({x.data()}, {static_cast<char*>(x.data()) + 2}); }),
                       "must be a multiple of 4"));
  EXPECT_EQ(error_of([&] { plan.run({x.data(), x.data()}, {x.data()}); }),
            "leaky_relu: 2 input and 1 output addresses were given, but the plan takes 1 and 1");
}

TEST(Plans, RefuseAnAddressForATensorLeftOut) {
  const Array x({f32, {2}});
  const Array out({f32, {1}});
  const Array gelu({f32, {1}});
  EXPECT_EQ(error_of([&] {
              plan_geglu(x.layout(), out.layout(), {}).run({x.data()}, {out.data(), gelu.data()});
            }),
            "geglu: gelu was left out of the plan, so its address must be null");
}

TEST(Plans, SeeChangesToTheirInputs) {
  const Array x({f32, {1}});
  const Array out({f32, {1}});
  const Plan plan = plan_leaky_relu(x.layout(), out.layout(), 0.5);
  for (const double value : {-2, -8}) {
    x.set(0, value);
    plan.run({x.data()}, {out.data()});
    EXPECT_EQ(out[0], value / 2);
  }
}

std::vector<Index> bytes_touched(const Layout& layout, Index start) {
  std::vector<Index> bytes;
  for (Index i = 0; i < element_count(layout.shape); ++i) {
    Index element = 0;
    for (Index axis = 0, rest = i; axis < layout.shape.rank();
         rest /= layout.shape[static_cast<int>(axis++)]) {
      element +=
          rest % layout.shape[static_cast<int>(axis)] * layout.strides[static_cast<int>(axis)];
    }
    for (Index b = 0; b < bytes_of(1, layout.dtype); ++b)
      bytes.push_back(start + bytes_of(element, layout.dtype) + b);
  }
  return bytes;
}

TEST(Overlap, IsRefusedExactlyWhenAByteIsShared) {
  Random random(seed());
  const auto between = [&](Index least, Index most) {
    return std::uniform_int_distribution(least, most)(random);
  };
  std::vector<double> memory(4096);
  auto* const middle = reinterpret_cast<std::byte*>(&memory[2048]);
  int accepted = 0;
  for (int round = 0; round < 20000; ++round) {
    const Shape shape{between(1, 3), between(1, 3), between(1, 4)};
    const auto strides = [&] {
      return Strides{between(-30, 30), between(-12, 12), between(-4, 4)};
    };
    const Layout x(f16, shape, strides());
    const Layout out(f32, shape, strides());
    const Index distance = 2 * between(-40, 40);

    const std::vector<Index> written = bytes_touched(out, 0);
    const std::set<Index> distinct(written.begin(), written.end());
    const bool shared =
        distinct.size() < written.size() ||
        std::ranges::any_of(
            bytes_touched(x, distance), [&](Index byte) { return distinct.contains(byte); });
    const std::string error = error_of([&] { leaky_relu({middle + distance, x}, {middle, out}); });
    ASSERT_EQ(error.contains("shares memory"), shared)
        << error << to_string(x.strides) << to_string(out.strides);
    accepted += shared ? 0 : 1;
  }
  EXPECT_GT(accepted, 2000);
}

TEST(Overlap, LongInterleavedViewsAreToldApartAtOnce) {
  constexpr Index kLength = Index{1} << 40;
  std::array<float, 2> pair{};
  const std::array<const void*, 1> inputs{pair.data()};
  const std::array<void*, 1> outputs{&pair[1]};
  EXPECT_EQ(error_of([&] {
              plan_leaky_relu({f32, {kLength}, {4}}, {f32, {kLength}, {6}}).check(inputs, outputs);
            }),
            "no error");
  // buffer[::2, :2] and buffer[:n, 2:]
  std::array<float, 4> row{};
  EXPECT_EQ(error_of([&] {
              plan_leaky_relu({f32, {kLength, 2}, {8, 1}}, {f32, {kLength, 2}, {4, 1}})
                  .check(std::array<const void*, 1>{row.data()}, std::array<void*, 1>{&row[2]});
            }),
            "no error");
}

}  // namespace
}  // namespace foothill::testing
