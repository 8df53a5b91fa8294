#include <limits>

#include "support/harness.h"
#include "table/gelu_reference.h"

namespace foothill::testing {
namespace {

using enum DType;
constexpr double kInf = std::numeric_limits<double>::infinity();

class Geglu : public EveryTarget {};
FOOTHILL_ON_EVERY_TARGET(Geglu);

struct Gelus {
  Array values;
  Array slopes;
};

Gelus gelu_of(const Array& gates, Gelu form) {
  const Index count = gates.size();
  const Array x({gates.dtype(), {2, count}});
  const Array ones({gates.dtype(), {1, count}}, std::vector<double>(count, 1));
  for (Index i = 0; i < count; ++i) {
    x.set(i, 1);
    x.set_code(count + i, gates.code(i));
  }
  const Gelus result{Array(ones.layout()), Array(gates.layout())};
  const Array gradients(x.layout());
  geglu(x, result.values, {}, {0, form});
  geglu_backward(ones, x, {}, gradients, {0, form});
  for (Index i = 0; i < count; ++i) result.slopes.set_code(i, gradients.code(count + i));
  return result;
}

void expect_accurate(const Array& gates) {
  for (const Gelu form : {Gelu::erf, Gelu::tanh}) {
    const auto [values, slopes] = gelu_of(gates, form);
    for (Index i = 0; i < gates.size(); ++i) {
      const GeluReference wanted = gelu_reference(form, gates[i]);
      expect_element(values, i, wanted.value, activation_tolerance(gates.dtype()));
      expect_element(slopes, i, wanted.slope, activation_tolerance(gates.dtype()));
    }
  }
}

TEST_P(Geglu, Every16BitInput) {
  expect_accurate(every_code(f16));
  expect_accurate(every_code(bf16));
}

TEST_P(Geglu, F32AcrossItsRange) {
  const Array gates({f32, {200000}});
  std::uniform_real_distribution<double> curved(-16, 16);
  for (Index i = 0; i < gates.size(); i += 2) {
    gates.set_code(i, random());
    gates.set(i + 1, curved(random));
  }
  expect_accurate(gates);
}

TEST_P(Geglu, SaturatesWithoutOverflow) {
  for (const DType dtype : kFloatDTypes) {
    for (const Gelu form : {Gelu::erf, Gelu::tanh}) {
      const auto [values, slopes] =
          gelu_of(Array({dtype, {5}}, {10.5, -13.24, kInf, -kInf, 0}), form);
      EXPECT_EQ(values.values(), (std::vector<double>{10.5, 0, kInf, 0, 0}));
      EXPECT_EQ(slopes.values(), (std::vector<double>{1, 0, 1, 0, 0.5}));
    }
  }
}

TEST(GegluLayouts, OutputsMayInterleave) {
  const Array x({f32, {4}}, {2, 3, 10, 20});
  const Array both({f32, {4}});
  auto* const first = static_cast<float*>(both.data());
  geglu(x, {first, f32, {2}, {2}}, {first + 1, f32, {2}, {2}});
  EXPECT_EQ(both.values(), (std::vector<double>{20, 10, 60, 20}));
}

}  // namespace
}  // namespace foothill::testing
