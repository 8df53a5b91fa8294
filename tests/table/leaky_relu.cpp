#include "aclnnop/aclnn_leaky_relu.h"
#include "aclnnop/aclnn_leaky_relu_backward.h"
#include "table/table.h"

namespace foothill::testing {
namespace {

using enum DType;

void expect_result(const Array& out, Index i, DType formed_in, double x, double value,
                   double slope) {
  const double product = formed_in == f64 ? slope * value : rounded(f32, slope * value);
  expect_element(out, i, x > 0 ? value : rounded(formed_in, product));
  if (real_dtype(out.dtype()) != out.dtype() && out.code(i, 1) != 0)
    throw Mismatch("an imaginary part is not zero");
}

std::string dtypes_label(DType from, DType to) {
  return from == to ? std::string(name(from)) : fmt::format("{}_to_{}", name(from), name(to));
}

Case forward(const TensorSpec& x, DType out, float slope) {
  return {dtypes_label(x.dtype, out),
          {x},
          {{out, x.shape}},
          [=](const Layouts& t) { return plan_leaky_relu(t[0], t[1], slope); },
          [=](const Arrays& t, Index step) {
            for (Index i = 0; i < t[1].size(); i += step)
              expect_result(t[1], i, x.dtype, t[0][i], t[0][i], slope);
          },
          {[scalar = describe(slope)](aclTensor* const* t, auto... tail) {
             return aclnnLeakyReluGetWorkspaceSize(t[0], scalar.get(), t[1], tail...);
           },
           aclnnLeakyRelu}};
}

Case backward(const std::string& label, const TensorSpec& grad, const TensorSpec& x,
              const TensorSpec& out, float slope, bool is_result = false) {
  return {label,
          {grad, x},
          {out},
          [=](const Layouts& t) {
            return plan_leaky_relu_backward(t[0], t[1], t[2], slope, is_result);
          },
          [=](const Arrays& t, Index step) {
            const DType wider = grad.dtype == f64 || x.dtype == f64 ? f64 : f32;
            for (Index i = 0; i < t[2].size(); i += step) {
              expect_result(t[2], i, grad.dtype == x.dtype ? x.dtype : wider,
                            t[1].broadcast_to(out.shape, i), t[0].broadcast_to(out.shape, i),
                            slope);
            }
          },
          {[=, scalar = describe(slope)](aclTensor* const* t, auto... tail) {
             return aclnnLeakyReluBackwardGetWorkspaceSize(t[0], t[1], scalar.get(), is_result,
                                                           t[2], tail...);
           },
           aclnnLeakyReluBackward}};
}

std::vector<Case> forward_cases(const Shape& shape) {
  std::vector<Case> cases;
  for (const DType x : {f32, f16, bf16, f64}) {
    for (const DType out : {f32, f16, bf16, f64})
      cases.push_back(forward({x, shape}, out, x == out ? 0.01F : -1.7F));
  }
  for (const DType out : {c32, c64, c128}) cases.push_back(forward({f32, shape}, out, 3));
  return cases;
}

std::vector<Case> backward_cases(const Shape& shape) {
  std::vector<Case> cases;
  for (const DType t : {f32, f16, bf16, f64}) {
    cases.push_back(backward(std::string(name(t)), {t, shape}, {t, shape}, {t, shape}, 0.2F));
  }
  Shape column = shape;
  column.back() = 1;
  cases.push_back(backward("f32/scalar_grad", {f32, {}}, {f32, shape}, {f32, shape}, 0, true));
  cases.push_back(backward("bf16/outer", {bf16, column}, {bf16, {shape.back()}}, {bf16, shape}, 2));
  cases.push_back(backward("f16_and_bf16_to_f16", {f16, shape}, {bf16, shape}, {f16, shape}, 0.3F));
  cases.push_back(
      backward("f16_and_f64_to_bf16", {f16, column}, {f64, shape}, {bf16, shape}, -0.3F));
  return cases;
}

std::vector<Refusal> forward_refusals() {
  using enum Error::Kind;
  const Case good = forward({f32, {2, 3}}, f32, 1);
  return {{with_tensor(good, 0, {i32, {2, 3}}), dtype,
           "x is i32[2, 3], but its dtype must be f32, f16, bf16 or f64"},
          {with_tensor(good, 1, {boolean, {2, 3}}), dtype,
           "out is bool[2, 3], but its dtype must be f32, f16, bf16, f64, c32, c64 or c128"},
          {with_tensor(good, 1, {f32, {3, 2}}), value,
           "out is f32[3, 2], but its shape must be [2, 3]"},
          {with_tensor(good, 0, {f32, {0, 3}}), value,
           "out is f32[2, 3], but its shape must be [0, 3]"},
          {with_tensor(good, 0, {}), missing, "x is left out, but is required"}};
}

std::vector<Refusal> backward_refusals() {
  using enum Error::Kind;
  const TensorSpec x{f32, {2, 3}};
  const Case good = backward("", x, x, x, 1);
  return {{with_tensor(good, 0, {f32, {2}}), value,
           "grad_out is f32[2] and x is f32[2, 3], but lengths 2 and 3 must be equal or 1 to "
           "broadcast"},
          {with_tensor(good, 0, {f32, {4, 1, 1}}), value,
           "grad_x is f32[2, 3], but its shape must be [4, 2, 3]"},
          {with_tensor(good, 2, {i8, {2, 3}}), dtype,
           "grad_x is i8[2, 3], but its dtype must be f32, f16, bf16, f64, c32, c64 or c128"},
          {backward("", x, x, x, -0.5F, true), value,
           "negative_slope is -0.5, but must be 0 or more when x is the forward's result"}};
}

const Row forward_row({"leaky_relu", forward_cases, forward_refusals, true});
const Row backward_row({"leaky_relu_backward", backward_cases, backward_refusals, true});

}  // namespace
}  // namespace foothill::testing
