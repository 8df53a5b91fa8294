#include <cmath>

#include "aclnnop/aclnn_mhc_pre.h"
#include "aclnnop/aclnn_mhc_pre_backward.h"
#include "aclnnop/aclnn_mhc_pre_backward_v2.h"
#include "aclnnop/aclnn_mhc_pre_sinkhorn_backward.h"
#include "aclnnop/aclnn_mhc_pre_sinkhorn_v2.h"
#include "aclnnop/aclnn_mhc_pre_v2.h"
#include "table/mhc.h"

namespace foothill::testing {
namespace {

using enum DType;
using Config = MhcPreConfig;
using Specs = std::vector<TensorSpec>;

TensorSpec only(bool is_wanted, const TensorSpec& spec) { return is_wanted ? spec : TensorSpec{}; }
TensorSpec floats(const Config& c, std::initializer_list<Index> own) {
  return per_token(f32, c.tokens, own);
}
TensorSpec streams(const Config& c) { return per_token(c.dtype, c.tokens, {c.n, c.width}); }

Specs inputs(const Config& c) {
  return {streams(c),
          {f32, {c.projections(), c.n * c.width}},
          {f32, {c.parts}},
          {f32, {c.projections()}},
          only(c.gamma, {f32, {c.n, c.width}}),
          only(c.premix, floats(c, {c.n}))};
}

/// Those that are saved have the shapes that aclnn gives them.
MhcPreOutputs<TensorSpec> outputs(const Config& c) {
  const auto each_step = [&](std::initializer_list<Index> own) {
    TensorSpec spec{f32, {2 * c.iters.value_or(0)}};
    for (const Index length : floats(c, own).shape) spec.shape.push_back(length);
    return only(c.iters && c.saves, spec);
  };
  const bool flat = c.factorial || (c.iters && c.saves);
  return {per_token(c.dtype, c.tokens, {c.width}),
          only(c.parts > 1, floats(c, {c.n})),
          only(c.parts > 2, flat ? floats(c, {c.projections() - 2 * c.n}) : floats(c, {c.n, c.n})),
          only(c.saves, floats(c, {c.n})),
          floats(c, {c.projections()}),
          c.iters && c.saves ? floats(c, {1}) : floats(c, {}),
          each_step({c.n, c.n}),
          each_step({c.n})};
}

std::string label(const Config& c) {
  return fmt::format("{}/n{}/parts{}{}{}{}{}{}", name(c.dtype), c.n, c.parts,
                     c.factorial ? "/factorial" : "", c.iters ? "/sinkhorn" : "",
                     c.gamma ? "/gamma" : "", c.premix ? "/premix" : "", c.saves ? "/saves" : "");
}

/// Keeps the logits below 10 or so. The terms of a row of phi that is broadcast do not cancel.
void prepare_inputs(const Config& c, std::span<const Array> t) {
  const double power = t[1].layout().strides.back() == 0 ? -1 : -0.5;
  for (const Array& array : t)
    squash(array, &array == &t[1] ? 2 * std::pow(c.n * c.width + 1, power) : 2);
}

void expect_all(std::span<const Array> got, const std::vector<Doubles>& wanted) {
  for (std::size_t i = 0; i < got.size(); ++i) expect_mhc_near(got[i], wanted[i]);
}

AclnnEntry forward_entry(const Config& c) {
  if (!c.saves || c.parts == 1 || (c.iters ? c.gamma : c.premix)) return {};
  const double norm_eps = c.options().norm_eps;
  const double hc_eps = c.options().hc_eps;
  const Index iters = c.iters.value_or(0);
  if (c.iters && c.premix) {
    return {[=](aclTensor* const* t, auto... tail) {
              return aclnnMhcPreSinkhornV2GetWorkspaceSize(
                  t[0], t[1], t[2], t[3], t[5], c.n, iters, hc_eps, norm_eps, true, false, t[6],
                  t[7], t[8], t[9], t[10], t[11], t[13], t[12], tail...);
            },
            aclnnMhcPreSinkhornV2};
  }
  if (c.iters) {
    return {[=](aclTensor* const* t, auto... tail) {
              return aclnnMhcPreSinkhornGetWorkspaceSize(t[0], t[1], t[2], t[3], c.n, iters, hc_eps,
                                                         norm_eps, true, t[6], t[7], t[8], t[9],
                                                         t[10], t[11], t[13], t[12], tail...);
            },
            aclnnMhcPreSinkhorn};
  }
  return {[=](aclTensor* const* t, auto... tail) {
            return c.gamma
                       ? aclnnMhcPreV2GetWorkspaceSize(t[0], t[1], t[2], t[3], t[4], norm_eps,
                                                       hc_eps, 1, t[6], t[7], t[8], t[11], t[10],
                                                       t[9], tail...)
                       : aclnnMhcPreGetWorkspaceSize(t[0], t[1], t[2], t[3], t[4], norm_eps, hc_eps,
                                                     t[6], t[7], t[8], t[11], t[10], t[9], tail...);
          },
          c.gamma ? aclnnMhcPreV2 : aclnnMhcPre};
}

AclnnEntry backward_entry(const Config& c) {
  if (!c.saves || c.parts < 3 || (c.iters ? c.gamma : c.premix)) return {};
  const float eps = c.options().hc_eps;
  if (c.iters && c.premix) {
    return {[=](aclTensor* const* t, auto... tail) {
              return aclnnMhcPreSinkhornBackwardV2GetWorkspaceSize(
                  t[6], t[7], t[8], t[0], t[1], t[2], t[3], t[13], t[11], t[12], t[16], t[15], t[5],
                  t[9], eps, true, t[17], t[18], t[19], t[20], t[22], tail...);
            },
            aclnnMhcPreSinkhornBackwardV2};
  }
  if (c.iters) {
    return {[=](aclTensor* const* t, auto... tail) {
              return aclnnMhcPreSinkhornBackwardGetWorkspaceSize(
                  t[6], t[7], t[8], t[0], t[1], t[2], t[3], t[13], t[11], t[12], t[16], t[15], eps,
                  t[17], t[18], t[19], t[20], tail...);
            },
            aclnnMhcPreSinkhornBackward};
  }
  return {[=](aclTensor* const* t, auto... tail) {
            return c.gamma ? aclnnMhcPreBackwardV2GetWorkspaceSize(
                                 t[0], t[1], t[2], t[6], t[7], t[8], t[12], t[11], t[13], t[14],
                                 t[4], t[10], eps, 0, t[17], t[18], t[19], t[20], t[21], tail...)
                           : aclnnMhcPreBackwardGetWorkspaceSize(
                                 t[0], t[1], t[2], t[6], t[7], t[8], t[12], t[11], t[13], t[14],
                                 t[4], t[10], eps, t[17], t[18], t[19], t[20], t[21], tail...);
          },
          c.gamma ? aclnnMhcPreBackwardV2 : aclnnMhcPreBackward};
}

Case fused_case(const Config& c) {
  const Case post = mhc_post_case(c.dtype, c.tokens, c.n, c.width, c.saves);
  Case call = mhc_pre_case(c);
  call.inputs[0] = {};
  call.inputs.insert(call.inputs.begin(), post.inputs.begin(), post.inputs.end());
  call.outputs.insert(call.outputs.begin(), streams(c));
  call.aclnn = {};
  call.plan = [c](const Layouts& t) {
    return plan_mhc_post_pre({t[0], t[1], t[2], t[3]}, {t[4], t[5], t[6], t[7], t[8], t[9]}, t[10],
                             {t[11], t[12], t[13], t[14], t[15], t[16], t[17], t[18]}, c.options());
  };
  call.prepare = [c](const Arrays& t, Random&) {
    for (const Array& array : std::span(t).first(4)) squash(array, 1);
    prepare_inputs(c, std::span(t).subspan(4, 6));
  };
  call.verify = [c, post](const Arrays& t, Index step) {
    post.verify({t[0], t[1], t[2], t[3], t[10]}, step);
    expect_all(std::span(t).subspan(11),
               mhc_pre_reference(c, Arrays{t[10], t[5], t[6], t[7], t[8], t[9]}));
  };
  return call;
}

template <Case (*Make)(const Config&)>
std::vector<Case> cases(const Shape& shape) {
  const Shape tokens = few_tokens_of(shape);
  const Index width = within(shape.back(), 20'000 / std::max<Index>(element_count(tokens), 8));
  const Index any_n = (width + shape[0]) % 8 + 1;
  return {Make({bf16, tokens, 4, width}),
          Make({.dtype = f16, .tokens = tokens, .n = any_n, .width = width, .gamma = true}),
          Make({f32, tokens, any_n % 4 + 1, width, 3, true}),
          Make({f16, tokens, any_n, width, 2}),
          Make({.dtype = bf16,
                .tokens = tokens,
                .n = any_n,
                .width = width,
                .parts = 1,
                .saves = false}),
          Make({f32, tokens, 3, width, 3, false, 2}),
          Make({f16, tokens, 2, width, 3, false, 3, false, true}),
          Make({bf16, tokens, any_n, width, 3, false, 20, true, width % 2 == 0, false})};
}

/// Tensors 0 to 4 are x, phi, alpha, bias and gamma.
template <Case (*Make)(const Config&)>
std::vector<Refusal> shared_refusals() {
  using enum Error::Kind;
  const Case good = Make({.gamma = true});
  return {
      {with_tensor(good, 0, {f64, {3, 4, 5}}), dtype,
       "x is f64[3, 4, 5], but its dtype must be f32, f16 or bf16"},
      {with_tensor(good, 0, {f32, {3, 20}}), value,
       "x is f32[3, 20], but its shape must be [tokens, n, D] or [batch, steps, n, D]"},
      {with_tensor(good, 0, {f32, {3, 9, 5}}), value,
       "x has 9 streams on axis 1, but must have 1 to 8 (x is f32[3, 9, 5])"},
      {with_tensor(good, 1, {f32, {25, 20}}), value,
       "phi is f32[25, 20], but must have 24 (n * n + 2n) or 32 (n! + 2n) rows when x is f32[3, 4, "
       "5] and "
       "alpha has length 3"},
      {with_tensor(good, 1, {f32, {24, 21}}), value,
       "phi is f32[24, 21], but must have n * D = 20 columns (x is f32[3, 4, 5])"},
      {with_tensor(good, 1, {}), missing, "phi is left out, but is required"},
      {with_tensor(good, 2, {f32, {4}}), value,
       "alpha is f32[4], but its shape must be [3], [2] or [1]"},
      {with_tensor(good, 4, {f32, {20}}), value, "gamma is f32[20], but its shape must be [4, 5]"}};
}

std::vector<Refusal> forward_refusals() {
  std::vector<Refusal> all = shared_refusals<mhc_pre_case>();
  all.push_back({with_tensor(mhc_pre_case({}), 8, {f32, {3, 16}}), Error::Kind::value,
                 "h_res is f32[3, 16], but its shape must be [3, 4, 4]"});
  all.push_back({with_tensor(mhc_pre_case({}), 3, {}), Error::Kind::missing,
                 "bias is left out, but is required"});
  return all;
}

std::vector<Refusal> backward_refusals() {
  std::vector<Refusal> all = shared_refusals<mhc_pre_backward_case>();
  const Case good = mhc_pre_backward_case({});
  all.push_back({with_tensor(good, 10, {f16, {3, 4, 5}}), Error::Kind::dtype,
                 "grad_x_post is f16[3, 4, 5], but its dtype must be f32"});
  all.push_back({with_tensor(good, 19, {f32, {2}}), Error::Kind::value,
                 "grad_alpha is f32[2], but its shape must be [3]"});
  return all;
}

std::vector<Refusal> fused_refusals() {
  return {{with_tensor(fused_case({}), 4, {f32, {3, 4, 5}}), Error::Kind::value,
           "pre.x is f32[3, 4, 5], but must be left out: the post gives it"},
          {with_tensor(fused_case({}), 12, {f32, {3, 5}}), Error::Kind::value,
           "next_h_post is f32[3, 5], but its shape must be [3, 4]"}};
}

const Row forward_row({.name = "mhc_pre",
                       .cases = cases<mhc_pre_case>,
                       .refusals = forward_refusals,
                       .streams = false});
const Row backward_row({.name = "mhc_pre_backward",
                        .cases = cases<mhc_pre_backward_case>,
                        .refusals = backward_refusals,
                        .streams = false});
const Row fused_row({.name = "mhc_post_pre",
                     .cases = cases<fused_case>,
                     .refusals = fused_refusals,
                     .streams = false});

}  // namespace

Index MhcPreConfig::projections() const {
  if (parts < 3) return parts * n;
  return 2 * n + (factorial ? std::lround(std::tgamma(n + 1)) : n * n);
}

Case mhc_pre_case(const Config& c) {
  const MhcPreOutputs<TensorSpec> o = outputs(c);
  return {
      label(c),
      inputs(c),
      {o.h_in, o.h_post, o.h_res, o.h_pre, only(c.saves, o.h_mix), only(c.saves, o.inv_rms),
       o.norms, o.sums},
      [c](const Layouts& t) {
        return plan_mhc_pre({t[0], t[1], t[2], t[3], t[4], t[5]},
                            {t[6], t[7], t[8], t[9], t[10], t[11], t[12], t[13]}, c.options());
      },
      [c](const Arrays& t, Index) { expect_all(std::span(t).subspan(6), mhc_pre_reference(c, t)); },
      forward_entry(c),
      [c](const Arrays& t, Random&) { prepare_inputs(c, std::span(t).first(6)); }};
}

Case mhc_pre_backward_case(const Config& c) {
  const MhcPreOutputs<TensorSpec> o = outputs(c);
  const bool given_all = c.saves && !c.iters;
  Specs all = inputs(c);
  all[3] = only(!given_all, all[3]);
  all.insert(all.end(), {o.h_in, o.h_post, o.h_res, only(c.premix, floats(c, {c.n})),
                         only(given_all, streams(c)), o.h_mix, o.inv_rms, o.h_pre,
                         only(given_all, o.h_post), o.norms, o.sums});
  return {label(c),
          all,
          inputs(c),
          [c](const Layouts& t) {
            return plan_mhc_pre_backward(
                {t[0], t[1], t[2], t[3], t[4], t[5]},
                {t[6], t[7], t[8], t[9], t[10], t[11], t[12], t[13], t[14], t[15], t[16]},
                {t[17], t[18], t[19], t[20], t[21], t[22]}, c.options());
          },
          [c](const Arrays& t, Index) {
            expect_all(std::span(t).subspan(17), mhc_pre_backward_reference(c, t));
          },
          backward_entry(c),
          [c](const Arrays& t, Random&) {
            prepare_inputs(c, std::span(t).first(12));
            for (const Index i : {12, 14, 16}) squash(t[i], 0.5, 1);
            for (const Index i : {13, 15}) squash(t[i], 0.2, 0.25);
          }};
}

}  // namespace foothill::testing
