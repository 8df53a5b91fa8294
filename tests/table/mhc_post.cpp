#include <cmath>

#include "aclnnop/aclnn_mhc_post.h"
#include "aclnnop/aclnn_mhc_post_backward.h"
#include "table/mhc.h"

namespace foothill::testing {
namespace {

using enum DType;

/// A sum of products, which f32 may miss by a share of their sizes.
class Sum {
 public:
  void add(double a, double b) {
    value_ += a * b;
    if (std::isfinite(a * b)) size_ += std::abs(a * b);
  }

  void expect(const Array& output, Index i) const {
    if (size_ > largest_finite(f32) / 2) return;
    expect_element(output, i, value_, {1, 1e-6 * size_ + 1e-40});
  }

 private:
  double value_ = 0;
  double size_ = 0;
};

/// The inputs of the forward, with h_out and h_post as one more source.
struct Sources {
  std::span<const Array> t;
  Index n;
  Index width;

  double value(Index token, Index i, Index d) const {
    return i == n ? t[2][token * width + d] : t[0][(token * n + i) * width + d];
  }
  double weight(Index token, Index i, Index j) const {
    if (i == n) return t[3][token * n + j];
    return t[1].present() ? t[1][(token * n + i) * n + j] : static_cast<double>(i == j);
  }
};

void verify_backward(const Arrays& t, Index n, Index width, Index step) {
  const Sources in{std::span(t).subspan(1), n, width};
  for (Index token = 0; token < t[4].size() / n; token += step) {
    const auto grad = [&](Index j, Index d) { return t[0][(token * n + j) * width + d]; };
    for (Index i = 0; i <= n; ++i) {
      std::vector<Sum> of_weights(n);
      for (Index d = 0; d < width; ++d) {
        Sum sum;
        const double value = in.value(token, i, d);
        for (Index j = 0; j < n; ++j) {
          sum.add(in.weight(token, i, j), grad(j, d));
          of_weights[j].add(value, grad(j, d));
        }
        i == n ? sum.expect(t[7], token * width + d)
               : sum.expect(t[5], (token * n + i) * width + d);
      }
      for (Index j = 0; j < n; ++j)
        i == n ? of_weights[j].expect(t[8], token * n + j)
               : of_weights[j].expect(t[6], (token * n + i) * n + j);
    }
  }
}

template <Case (*Make)(DType, const Shape&, Index, Index, bool)>
std::vector<Case> cases(const Shape& shape) {
  const Shape tokens = tokens_of(shape);
  const Index width = shape.back();
  return {Make(bf16, tokens, 4, width, true), Make(f16, tokens, 4, width, true),
          Make(f32, tokens, 4, width, true), Make(bf16, tokens, width % 8 + 1, width, true),
          Make(f16, tokens, 3, width, false)};
}

template <Case (*Make)(DType, const Shape&, Index, Index, bool), std::size_t X>
std::vector<Refusal> refusals() {
  using enum Error::Kind;
  const Case good = Make(f16, {2, 3}, 4, 5, true);
  return {{with_tensor(good, X + 1, {f32, {2, 3, 16}}), value,
           "h_res is f32[2, 3, 16], but its shape must be [2, 3, 4, 4]"},
          {with_tensor(good, X + 2, {bf16, {2, 3, 5}}), dtype,
           "h_out is bf16[2, 3, 5], but its dtype must be f16"},
          {with_tensor(good, X + 3, {f32, {6, 4}}), value,
           "h_post is f32[6, 4], but its shape must be [2, 3, 4]"},
          {with_tensor(good, X + 3, {}), missing, "h_post is left out, but is required"}};
}

const Row forward_row({"mhc_post", cases<mhc_post_case>, refusals<mhc_post_case, 0>, true});
const Row backward_row({"mhc_post_backward", cases<mhc_post_backward_case>,
                        refusals<mhc_post_backward_case, 1>});

}  // namespace

Case mhc_post_case(DType dtype, const Shape& tokens, Index n, Index width, bool has_res) {
  const TensorSpec streams = per_token(dtype, tokens, {n, width});
  return {fmt::format("{}/n{}{}", name(dtype), n, has_res ? "" : "/identity"),
          {streams, has_res ? per_token(f32, tokens, {n, n}) : TensorSpec{},
           per_token(dtype, tokens, {width}), per_token(f32, tokens, {n})},
          {streams},
          [](const Layouts& t) { return plan_mhc_post({t[0], t[1], t[2], t[3]}, t[4]); },
          [=](const Arrays& t, Index step) {
            const Sources in{t, n, width};
            for (Index at = 0; at < t[4].size(); at += step) {
              const Index token = at / width / n;
              Sum sum;
              for (Index i = 0; i <= n; ++i)
                sum.add(in.weight(token, i, at / width % n), in.value(token, i, at % width));
              sum.expect(t[4], at);
            }
          },
          {[](aclTensor* const* t, auto... tail) {
             return aclnnMhcPostGetWorkspaceSize(t[0], t[1], t[2], t[3], t[4], tail...);
           },
           aclnnMhcPost}};
}

Case mhc_post_backward_case(DType dtype, const Shape& tokens, Index n, Index width, bool has_res) {
  Case call = mhc_post_case(dtype, tokens, n, width, has_res);
  call.inputs.insert(call.inputs.begin(), call.outputs[0]);
  call.outputs = mhc_post_case(dtype, tokens, n, width).inputs;
  call.plan = [](const Layouts& t) {
    return plan_mhc_post_backward(t[0], {t[1], t[2], t[3], t[4]}, {t[5], t[6], t[7], t[8]});
  };
  call.verify = [=](const Arrays& t, Index step) { verify_backward(t, n, width, step); };
  call.aclnn = {[](aclTensor* const* t, auto... tail) {
                  return aclnnMhcPostBackwardGetWorkspaceSize(t[0], t[1], t[2], t[3], t[4], t[5],
                                                              t[6], t[7], t[8], tail...);
                },
                aclnnMhcPostBackward};
  return call;
}

}  // namespace foothill::testing
