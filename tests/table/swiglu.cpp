#include "table/gated.h"
#include "table/silu_reference.h"

namespace foothill::testing {
namespace {

Case make_case(const GatedShapes& v, bool backward) {
  const auto verify = [=](const Arrays& t, Index step) {
    const Array& x = t[backward ? 1 : 0];
    for (Index i = 0; i < x.size() / 2; i += step) {
      const auto [linear, gate] = v.sources(i);
      const auto [silu, slope] = silu_reference(x[gate]);
      if (!backward) {
        expect_product(t[1], i, x[linear], silu);
        continue;
      }
      expect_product(t[2], linear, t[0][i], silu);
      expect_gate_gradient(t[2], gate, t[0][i], x[linear], slope);
    }
  };
  const auto plan = [=](const Layouts& t) {
    return backward ? plan_swiglu_backward(t[0], t[1], t[2], v.options.dim)
                    : plan_swiglu(t[0], t[1], v.options.dim);
  };
  const std::string label = fmt::format("{}/dim{}", name(v.half.dtype), v.options.dim);
  return backward ? Case{label, {v.half, v.whole()}, {v.whole()}, plan, verify}
                  : Case{label, {v.whole()}, {v.half}, plan, verify};
}

template <bool Backward>
std::vector<Case> cases(const Shape& shape) {
  std::vector<Case> all;
  for (const DType dtype : kFloatDTypes) {
    for (const Index dim : {-1, 0})
      all.push_back(make_case({{dtype, shape}, {dim, {}, true}}, Backward));
  }
  return all;
}

template <bool Backward>
std::vector<Refusal> refusals() {
  return {{with_tensor(cases<Backward>({4, 3})[0], Backward ? 1 : 0, {DType::f32, {4, 7}}),
           Error::Kind::value, "x has length 7 on axis 1, which must be even (x is f32[4, 7])"}};
}

const Row forward_row({"swiglu", cases<false>, refusals<false>});
const Row backward_row({"swiglu_backward", cases<true>, refusals<true>});

}  // namespace
}  // namespace foothill::testing
