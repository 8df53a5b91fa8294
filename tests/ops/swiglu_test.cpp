#include <limits>

#include "support/harness.h"
#include "table/gated.h"
#include "table/silu_reference.h"

namespace foothill::testing {
namespace {

using enum DType;
constexpr double kInf = std::numeric_limits<double>::infinity();

class Swiglu : public EveryTarget {};
FOOTHILL_ON_EVERY_TARGET(Swiglu);

struct Silus {
  Array products;
  Array gradients;  ///< Those of the gates come first.
};

Silus silu_of(const Array& gates, double factor) {
  const Index count = gates.size();
  const Array x({gates.dtype(), {2 * count}}, std::vector<double>(2 * count, factor));
  for (Index i = 0; i < count; ++i) x.set_code(i, gates.code(i));
  const Silus result{Array(gates.layout()), Array(x.layout())};
  swiglu(x, result.products);
  swiglu_backward(Array(gates.layout(), std::vector<double>(count, 1)), x, result.gradients);
  return result;
}

TEST_P(Swiglu, Every16BitInput) {
  for (const DType dtype : {f16, bf16}) {
    const Array gates = every_code(dtype);
    // The second puts the gradient near the slope's root just below a power of two.
    for (const double factor : {1.0, 1.578125}) {
      const auto [products, gradients] = silu_of(gates, factor);
      for (Index i = 0; i < gates.size(); ++i) {
        const SiluReference wanted = silu_reference(gates[i]);
        expect_product(products, i, factor, wanted.value);
        expect_product(gradients, i, factor, wanted.slope);
      }
    }
  }
}

TEST_P(Swiglu, SaturatesWithoutOverflow) {
  for (const DType dtype : kFloatDTypes) {
    const auto [products, gradients] = silu_of(Array({dtype, {5}}, {88, -88, kInf, -kInf, 0}), 1);
    EXPECT_EQ(products.values(), (std::vector<double>{88, 0, kInf, 0, 0}));
    EXPECT_EQ(gradients.values(), (std::vector<double>{1, 0, 1, 0, 0.5, 88, 0, kInf, 0, 0}));
  }
}

}  // namespace
}  // namespace foothill::testing
