#include "aclnnop/aclnn_geglu.h"
#include "aclnnop/aclnn_geglu_backward.h"
#include "table/gated.h"
#include "table/gelu_reference.h"

namespace foothill::testing {
namespace {

using enum DType;

Case gated(const GatedShapes& v) {
  return {v.label(),
          {v.half, v.half},
          {v.half},
          [=](const Layouts& t) { return plan_gated_gelu(t[0], t[1], t[2], v.options.form); },
          [=](const Arrays& t, Index step) {
            for (Index i = 0; i < t[2].size(); i += step)
              expect_product(t[2], i, t[1][i], gelu_reference(v.options.form, t[0][i]).value);
          }};
}

Case gated_backward(const GatedShapes& v) {
  return {v.label(),
          {v.half, v.half, v.half},
          {v.half, v.half},
          [=](const Layouts& t) {
            return plan_gated_gelu_backward(t[0], t[1], t[2], t[3], t[4], v.options.form);
          },
          [=](const Arrays& t, Index step) {
            for (Index i = 0; i < t[0].size(); i += step) {
              const GeluReference gelu = gelu_reference(v.options.form, t[1][i]);
              expect_gate_gradient(t[3], i, t[0][i], t[2][i], gelu.slope);
              expect_product(t[4], i, t[0][i], gelu.value);
            }
          }};
}

template <Case (*Make)(const GatedShapes&)>
std::vector<Case> gated_cases(const Shape& shape) {
  std::vector<Case> all;
  for (const DType dtype : kFloatDTypes) {
    for (const Gelu form : {Gelu::erf, Gelu::tanh})
      all.push_back(Make({{dtype, shape}, {-1, form}, false}));
  }
  return all;
}

template <Case (*Make)(const GatedShapes&), std::size_t Linear>
std::vector<Refusal> gated_refusals() {
  const Case good = Make({{f16, {4, 3}}});
  return {{with_tensor(good, Linear, {f32, {4, 3}}), Error::Kind::dtype,
           "linear is f32[4, 3], but its dtype must be f16"},
          {with_tensor(good, Linear, {f16, {3}}), Error::Kind::value,
           "linear is f16[3], but its shape must be [4, 3]"}};
}

Case forward(const GatedShapes& v) {
  Case call{v.label(),
            {v.whole()},
            {v.half, v.gelu()},
            [=](const Layouts& t) { return plan_geglu(t[0], t[1], t[2], v.options); },
            [=](const Arrays& t, Index step) {
              for (Index i = 0; i < t[1].size(); i += step) {
                const auto [linear, gate] = v.sources(i);
                const double gelu = gelu_reference(v.options.form, t[0][gate]).value;
                expect_product(t[1], i, t[0][linear], gelu);
                if (v.saved) expect_product(t[2], i, 1, gelu);
              }
            }};
  if (!v.saved) return call;
  const bool left = v.options.activate_left;
  call.aclnn = {[=](aclTensor* const* t, auto... tail) {
                  return left ? aclnnGeGluV3GetWorkspaceSize(t[0], v.options.dim, v.approximate(),
                                                             true, t[1], t[2], tail...)
                              : aclnnGeGluGetWorkspaceSize(t[0], v.options.dim, v.approximate(),
                                                           t[1], t[2], tail...);
                },
                left ? aclnnGeGluV3 : aclnnGeGlu};
  return call;
}

Case backward(const GatedShapes& v) {
  Case call{
      v.label(),
      {v.half, v.whole(), v.gelu()},
      {v.whole()},
      [=](const Layouts& t) { return plan_geglu_backward(t[0], t[1], t[2], t[3], v.options); },
      [=](const Arrays& t, Index step) {
        for (Index i = 0; i < t[0].size(); i += step) {
          const auto [linear, gate] = v.sources(i);
          const GeluReference gelu = gelu_reference(v.options.form, t[1][gate]);
          // The saved values are random, which shows that they are used as they are.
          expect_product(t[3], linear, t[0][i], v.saved ? t[2][i] : gelu.value);
          expect_gate_gradient(t[3], gate, t[0][i], t[1][linear], gelu.slope);
        }
      }};
  if (!v.saved) return call;
  const bool left = v.options.activate_left;
  call.aclnn = {[=](aclTensor* const* t, auto... tail) {
                  return left ? aclnnGeGluV3BackwardGetWorkspaceSize(t[0], t[1], t[2],
                                                                     v.options.dim, v.approximate(),
                                                                     true, t[3], tail...)
                              : aclnnGeGluBackwardGetWorkspaceSize(t[0], t[1], t[2], v.options.dim,
                                                                   v.approximate(), t[3], tail...);
                },
                left ? aclnnGeGluV3Backward : aclnnGeGluBackward};
  return call;
}

template <Case (*Make)(const GatedShapes&)>
std::vector<Case> cases(const Shape& shape) {
  std::vector<Case> all;
  for (const DType dtype : kFloatDTypes) {
    for (const Gelu form : {Gelu::erf, Gelu::tanh}) {
      for (const bool saved : {false, true})
        all.push_back(Make({{dtype, shape}, {-1, form}, saved}));
    }
    all.push_back(Make({{dtype, shape}, {0, Gelu::erf, true}}));
    all.push_back(Make({{dtype, shape}, {-2, Gelu::tanh}}));
    all.push_back(Make({{dtype, shape}, {1, Gelu::tanh, true}}));
  }
  return all;
}

std::vector<Refusal> forward_refusals() {
  using enum Error::Kind;
  const TensorSpec half{f16, {4, 3}};
  const Case good = forward({half});
  return {
      {with_tensor(good, 0, {f16, {4, 7}}), value,
       "x has length 7 on axis 1, which must be even (x is f16[4, 7])"},
      {with_tensor(good, 0, {f16, {0, 7}}), value,
       "x has length 7 on axis 1, which must be even (x is f16[0, 7])"},
      {with_tensor(good, 0, {f16, {}}), value, "x is f16[], but its rank must be 1 to 8"},
      {with_tensor(good, 0, {f64, {4, 6}}), dtype,
       "x is f64[4, 6], but its dtype must be f32, f16 or bf16"},
      {with_tensor(good, 1, {f32, {4, 3}}), dtype, "out is f32[4, 3], but its dtype must be f16"},
      {with_tensor(good, 2, {f16, {4, 6}}), value,
       "gelu is f16[4, 6], but its shape must be [4, 3]"},
      {forward({half, {3}}), value, "dim is 3, but must be -2 to 1 (x is f16[4, 6])"},
      {forward({half, {-3}}), value, "dim is -3, but must be -2 to 1 (x is f16[4, 6])"}};
}

std::vector<Refusal> backward_refusals() {
  using enum Error::Kind;
  const Case good = backward({{bf16, {4, 3}}});
  return {
      {with_tensor(good, 0, {bf16, {4, 6}}), value,
       "grad_out is bf16[4, 6], but its shape must be [4, 3]"},
      {with_tensor(good, 2, {f16, {4, 3}}), dtype, "gelu is f16[4, 3], but its dtype must be bf16"},
      {with_tensor(good, 3, {bf16, {4, 3}}), value,
       "grad_x is bf16[4, 3], but its shape must be [4, 6]"},
      {with_tensor(good, 3, {}), missing, "grad_x is left out, but is required"}};
}

const Row gated_row({"gated_gelu", gated_cases<gated>, gated_refusals<gated, 1>, true});
const Row gated_backward_row({"gated_gelu_backward", gated_cases<gated_backward>,
                              gated_refusals<gated_backward, 2>, true});
const Row forward_row({"geglu", cases<forward>, forward_refusals});
const Row backward_row({"geglu_backward", cases<backward>, backward_refusals});

}  // namespace
}  // namespace foothill::testing
