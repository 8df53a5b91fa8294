#include <algorithm>
#include <string>

#include "ops/mhc/jobs.h"
#include "ops/mhc/pre.h"
#include "ops/mhc/pre_backward.h"

namespace foothill {
namespace mhc {
namespace {

using Names = std::string_view;
constexpr MhcPreInputs<Names> kInputNames{"x", "phi", "alpha", "bias", "gamma", "premix"};
constexpr MhcPreInputs<Names> kGradNames{"grad_x",    "grad_phi",   "grad_alpha",
                                         "grad_bias", "grad_gamma", "grad_premix"};
constexpr MhcPreOutputs<Names> kOutputNames{"h_in",  "h_post",  "h_res", "h_pre",
                                            "h_mix", "inv_rms", "norms", "sums"};
// After a post, whose inputs have these names.
constexpr MhcPreOutputs<Names> kNextNames{"h_in",  "next_h_post", "next_h_res", "h_pre",
                                          "h_mix", "inv_rms",     "norms",      "sums"};
constexpr MhcPreBackwardInputs<Names> kBackwardNames{
    "grad_h_in", "grad_h_post", "grad_h_res", "grad_h_pre", "grad_x_post", "h_mix",
    "inv_rms",   "h_pre",       "h_post",     "norms",      "sums"};

constexpr Contract kFused("mhc_post_pre");

Contract forward_contract(const MhcPreOptions& options) {
  return Contract(options.sinkhorn_iters ? "mhc_pre_sinkhorn" : "mhc_pre");
}

Contract backward_contract(const MhcPreOptions& options) {
  return Contract(options.sinkhorn_iters ? "mhc_pre_sinkhorn_backward" : "mhc_pre_backward");
}

constexpr Index parts_of(Form form) {
  return form == Form::head ? 1 : form == Form::no_res ? 2 : 3;
}

bool allows(Index known, Index value) { return known == kUnknown || known == value; }

Index first_length(const TensorSpec& spec) {
  return spec.shape.rank() > 0 ? spec.shape[0] : kUnknown;
}

[[noreturn]] void refuse_projections(const Contract& op, const PreSizes& sizes,
                                     const TensorSpec& phi, bool has_sinkhorn) {
  const auto rows = [&](Form form, std::string_view formula) {
    if (sizes.n == kUnknown) return std::string(formula);
    return fmt::format("{} ({})", projections_of(form, sizes.n), formula);
  };
  std::string allowed = rows(Form::standard, "n * n + 2n");
  if (!has_sinkhorn) allowed += " or " + rows(Form::factorial, "n! + 2n");
  if (sizes.parts == 2) allowed = rows(Form::no_res, "2n");
  if (sizes.parts == 1) allowed = rows(Form::head, "n");
  op.refuse("phi is {}, but must have {} rows when x is {} and alpha has length {}", to_string(phi),
            allowed, to_string(sizes.all()), sizes.parts);
}

/// Tries every n and form, of which there are few, and keeps what all that fit agree on.
void find_form(const Contract& op, PreSizes& sizes, const TensorSpec& phi, bool has_sinkhorn) {
  std::optional<PreSizes> found;
  for (Index n = 1; n <= kMhcMaxStreams; ++n) {
    for (const Form form : {Form::standard, Form::factorial, Form::no_res, Form::head}) {
      if (!allows(sizes.n, n) || !allows(sizes.parts, parts_of(form)) ||
          !allows(sizes.projections, projections_of(form, n)) ||
          (has_sinkhorn && form != Form::standard) || (n == 1 && form == Form::factorial))
        continue;
      if (!found) {
        found = {sizes, form, projections_of(form, n), parts_of(form)};
        found->n = n;
      }
      if (found->n != n) found->n = kUnknown;
      if (found->form != form) found->form.reset();
      if (found->parts != parts_of(form)) found->parts = kUnknown;
      if (found->projections != projections_of(form, n)) found->projections = kUnknown;
    }
  }
  if (!found) refuse_projections(op, sizes, phi, has_sinkhorn);
  sizes = *found;
}

MhcPreInputs<TensorSpec> input_specs(const PreSizes& s) {
  const Index all = std::min(s.n, s.width) == kUnknown ? kUnknown : s.n * s.width;
  const auto floats = [](const Shape& shape) { return TensorSpec{DType::f32, shape}; };
  return {s.all(),
          floats({s.projections, all}),
          floats({s.parts}),
          floats({s.projections}),
          floats({s.n, s.width}),
          s.floats({s.n})};
}

/// The bias is checked only if it is given.
PreSizes measure(const Contract& op, const MhcPreInputs<TensorSpec>& in,
                 const MhcPreOptions& options) {
  expect_eps(op, "norm_eps", options.norm_eps);
  expect_eps(op, "hc_eps", options.hc_eps);
  if (options.sinkhorn_iters) expect_iters(op, *options.sinkhorn_iters);
  PreSizes sizes{Streams::of(op, "x", in.x), {}, first_length(in.phi), first_length(in.alpha)};
  op.expect("phi", in.phi, DTypeSet{DType::f32});
  if (in.phi.shape.has_rank() && in.phi.shape.rank() != 2)
    op.refuse("phi is {}, but its shape must be [F, n * D]", to_string(in.phi));
  op.expect("alpha", in.alpha, DTypeSet{DType::f32});
  const Index fewest = options.sinkhorn_iters ? 3 : 1;
  if (in.alpha.shape.has_rank() &&
      (in.alpha.shape.rank() != 1 ||
       (sizes.parts != kUnknown && (sizes.parts < fewest || sizes.parts > 3)))) {
    op.refuse("alpha is {}, but its shape must be {}", to_string(in.alpha),
              options.sinkhorn_iters ? "[3] when Sinkhorn has iterations" : "[3], [2] or [1]");
  }
  if (sizes.projections == kUnknown) sizes.projections = first_length(in.bias);
  find_form(op, sizes, in.phi, options.sinkhorn_iters.has_value());
  const MhcPreInputs<TensorSpec> wanted = input_specs(sizes);
  if (const Index columns = wanted.phi.shape[1];
      in.phi.shape.has_rank() && columns != kUnknown && !allows(in.phi.shape[1], columns))
    op.refuse("phi is {}, but must have n * D = {} columns (x is {})", to_string(in.phi), columns,
              to_string(in.x));
  expect_optional(op, "bias", in.bias, wanted.bias);
  expect_optional(op, "gamma", in.gamma, wanted.gamma);
  expect_optional(op, "premix", in.premix, wanted.premix);
  return sizes;
}

PreSizes measure_forward(const Contract& op, const MhcPreInputs<TensorSpec>& in,
                         const MhcPreOptions& options) {
  const PreSizes sizes = measure(op, in, options);
  op.expect("bias", in.bias, DTypeSet{DType::f32});
  return sizes;
}

MhcPreOutputs<TensorSpec> output_specs(const PreSizes& s, const MhcPreOptions& options) {
  MhcPreOutputs<TensorSpec> specs{.h_in = s.one(),
                                  .h_pre = s.floats({s.n}),
                                  .h_mix = s.floats({s.projections}),
                                  .inv_rms = s.floats({})};
  if (s.parts != 1) specs.h_post = specs.h_pre;
  if (s.form == Form::standard) specs.h_res = s.floats({s.n, s.n});
  if (s.form == Form::factorial)
    specs.h_res = s.floats({s.n == kUnknown ? kUnknown : factorial(s.n)});
  if (!s.form && allows(s.parts, 3)) specs.h_res = {DType::f32, Shape::unknown_rank()};
  if (!options.sinkhorn_iters) return specs;
  const auto each_step = [&](const TensorSpec& spec) {
    if (!spec.shape.has_rank()) return spec;
    TensorSpec steps{DType::f32, {2 * *options.sinkhorn_iters}};
    for (const Index length : spec.shape) steps.shape.push_back(length);
    return steps;
  };
  specs.norms = each_step(specs.h_res);
  specs.sums = each_step(specs.h_pre);
  return specs;
}

/// Checks tensors that are like the forward's outputs.
struct OutputChecks {
  const Contract& op;
  const PreSizes& sizes;
  const MhcPreOptions& options;
  MhcPreOutputs<TensorSpec> wanted = output_specs(sizes, options);

  /// It must be left out if the call has no such tensor.
  void optional(Names name, const TensorSpec& spec, const TensorSpec& like) const {
    if (spec.present() && !like.present())
      op.refuse("{} is {}, but must be left out: this form has none", name, to_string(spec));
    expect_optional(op, name, spec, like);
  }

  /// With Sinkhorn, aclnn keeps the matrix flat. For n of 1 that is also the factorial form's
  /// shape.
  TensorSpec h_res_like(const TensorSpec& given) const {
    const bool is_flat = sizes.form == Form::standard && (options.sinkhorn_iters || sizes.n == 1) &&
                         given.shape.rank() == sizes.token_axes.rank() + 1;
    return is_flat ? sizes.floats({sizes.n == kUnknown ? kUnknown : sizes.n * sizes.n})
                   : wanted.h_res;
  }

  /// With Sinkhorn, aclnn gives it a last axis.
  TensorSpec inv_rms_like(const TensorSpec& given) const {
    const bool has_axis = options.sinkhorn_iters && given.shape.rank() > sizes.token_axes.rank();
    return has_axis ? sizes.floats({1}) : wanted.inv_rms;
  }

  void outputs(const MhcPreOutputs<Names>& names, const MhcPreOutputs<Layout>& out) const {
    op.expect(names.h_in, out.h_in, wanted.h_in);
    if (wanted.h_post.present()) op.expect(names.h_post, out.h_post, DTypeSet{DType::f32});
    if (wanted.h_res.present()) op.expect(names.h_res, out.h_res, DTypeSet{DType::f32});
    optional(names.h_post, out.h_post, wanted.h_post);
    optional(names.h_res, out.h_res, h_res_like(out.h_res));
    optional(names.h_pre, out.h_pre, wanted.h_pre);
    optional(names.h_mix, out.h_mix, wanted.h_mix);
    optional(names.inv_rms, out.inv_rms, inv_rms_like(out.inv_rms));
    optional(names.norms, out.norms, wanted.norms);
    optional(names.sums, out.sums, wanted.sums);
  }

  void backward_inputs(const MhcPreBackwardInputs<TensorSpec>& in) const {
    op.expect("grad_h_in", in.grad_h_in, wanted.h_in);
    optional("grad_h_post", in.grad_h_post, wanted.h_post);
    optional("grad_h_res", in.grad_h_res, h_res_like(in.grad_h_res));
    optional("grad_h_pre", in.grad_h_pre, wanted.h_pre);
    optional("grad_x_post", in.grad_x_post, sizes.all());
    op.expect("h_mix", in.h_mix, wanted.h_mix);
    op.expect("inv_rms", in.inv_rms, inv_rms_like(in.inv_rms));
    optional("h_pre", in.h_pre, wanted.h_pre);
    optional("h_post", in.h_post, wanted.h_post);
    optional("norms", in.norms, wanted.norms);
    optional("sums", in.sums, wanted.sums);
    if (in.norms.present() != in.sums.present())
      op.refuse("only {} is given, but norms and sums go together",
                in.norms.present() ? "norms" : "sums");
  }
};

PreSizes measure_backward(const Contract& op, const MhcPreInputs<TensorSpec>& forward,
                          const MhcPreBackwardInputs<TensorSpec>& in,
                          const MhcPreOptions& options) {
  const PreSizes sizes = measure(op, forward, options);
  OutputChecks{op, sizes, options}.backward_inputs(in);
  if (!in.h_pre.present() || (sizes.parts > 1 && !in.h_post.present()) ||
      (options.sinkhorn_iters && !in.norms.present()))
    op.expect("bias", forward.bias, DTypeSet{DType::f32});
  return sizes;
}

PreSizes measure_fused(const MhcPostInputs<TensorSpec>& post, MhcPreInputs<TensorSpec> pre,
                       const MhcPreOptions& options) {
  if (pre.x.present())
    kFused.refuse("pre.x is {}, but must be left out: the post gives it", to_string(pre.x));
  pre.x = measure_post(kFused, post).all();
  return measure_forward(kFused, pre, options);
}

}  // namespace
}  // namespace mhc

using namespace mhc;

MhcPreOutputs<TensorSpec> infer_mhc_pre(const MhcPreInputs<TensorSpec>& in,
                                        const MhcPreOptions& options) {
  return output_specs(measure_forward(forward_contract(options), in, options), options);
}

Plan plan_mhc_pre(const MhcPreInputs<Layout>& in, const MhcPreOutputs<Layout>& out,
                  const MhcPreOptions& options) {
  const Contract op = forward_contract(options);
  const PreSizes sizes = measure_forward(op, sliced<TensorSpec>(in), options);
  OutputChecks{op, sizes, options}.outputs(kOutputNames, out);
  return make_plan(
      {op, named(members(kInputNames), members(in)), named(members(kOutputNames), members(out))},
      [&] { return PrePlan(op, sizes, in, out, options); },
      [&] { return pre_job(op, sizes, in, out, options); });
}

MhcPreOutputs<TensorSpec> infer_mhc_post_pre(const MhcPostInputs<TensorSpec>& post,
                                             const MhcPreInputs<TensorSpec>& pre,
                                             const MhcPreOptions& options) {
  return output_specs(measure_fused(post, pre, options), options);
}

Plan plan_mhc_post_pre(const MhcPostInputs<Layout>& post, const MhcPreInputs<Layout>& pre,
                       const Layout& streams, const MhcPreOutputs<Layout>& out,
                       const MhcPreOptions& options) {
  const PreSizes sizes = measure_fused(sliced<TensorSpec>(post), sliced<TensorSpec>(pre), options);
  kFused.expect("streams", streams, sizes.all());
  OutputChecks{kFused, sizes, options}.outputs(kNextNames, out);
  return make_plan(
      {kFused,
       named(std::tuple_cat(members(kPostNames), members(kInputNames)),
             std::tuple_cat(members(post), members(pre))),
       named(std::tuple_cat(std::tuple("streams"), members(kNextNames)),
             std::tuple_cat(std::tie(streams), members(out)))},
      [&] {
        return PrePlan(kFused, sizes, pre, out, options, PostPlan(sizes, post, streams, true));
      },
      [&] { return post_pre_job(kFused, sizes, post, pre, streams, out, options); });
}

MhcPreInputs<TensorSpec> infer_mhc_pre_backward(const MhcPreInputs<TensorSpec>& forward,
                                                const MhcPreBackwardInputs<TensorSpec>& in,
                                                const MhcPreOptions& options) {
  auto specs = input_specs(measure_backward(backward_contract(options), forward, in, options));
  if (!forward.gamma.present()) specs.gamma = {};
  if (!forward.premix.present()) specs.premix = {};
  return specs;
}

Plan plan_mhc_pre_backward(const MhcPreInputs<Layout>& forward,
                           const MhcPreBackwardInputs<Layout>& in,
                           const MhcPreInputs<Layout>& grads, const MhcPreOptions& options) {
  const Contract op = backward_contract(options);
  const PreSizes sizes =
      measure_backward(op, sliced<TensorSpec>(forward), sliced<TensorSpec>(in), options);
  const MhcPreInputs<TensorSpec> wanted = input_specs(sizes);
  op.expect(kGradNames.x, grads.x, wanted.x);
  if (grads.gamma.present() && !grads.phi.present())
    op.refuse("grad_phi is left out, but must be given with grad_gamma, which is made from it");
  expect_optional(op, kGradNames.phi, grads.phi, wanted.phi);
  if (grads.gamma.present()) op.expect(kInputNames.gamma, forward.gamma, wanted.gamma);
  expect_optional(op, kGradNames.alpha, grads.alpha, wanted.alpha);
  expect_optional(op, kGradNames.bias, grads.bias, wanted.bias);
  expect_optional(op, kGradNames.gamma, grads.gamma, wanted.gamma);
  expect_optional(op, kGradNames.premix, grads.premix, wanted.premix);
  return make_plan(
      {op,
       named(std::tuple_cat(members(kInputNames), members(kBackwardNames)),
             std::tuple_cat(members(forward), members(in))),
       named(members(kGradNames), members(grads))},
      [&] { return PreBackwardPlan(op, sizes, forward, in, grads, options); },
      [&] { return pre_backward_job(op, sizes, forward, in, grads, options); });
}

}  // namespace foothill
