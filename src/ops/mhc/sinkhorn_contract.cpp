#include <algorithm>

#include "ops/mhc/jobs.h"
#include "ops/mhc/sinkhorn_operator.h"

namespace foothill {

using namespace mhc;

namespace {

constexpr Contract kForward("mhc_sinkhorn");
constexpr Contract kBackward("mhc_sinkhorn_backward");

Streams measure(const Contract& op, std::string_view name, const TensorSpec& matrices) {
  Streams sizes = Streams::of(op, name, matrices, {DType::f32}, "n, n");
  if (sizes.n == kUnknown && sizes.width != kUnknown)
    sizes = Streams::of(op, name, sizes.floats({sizes.width, sizes.width}), {DType::f32}, "n, n");
  op.expect(name, matrices, sizes.floats({sizes.n, sizes.n}));
  return sizes;
}

void expect_options(const Contract& op, const SinkhornOptions& options) {
  expect_iters(op, options.iters);
  expect_eps(op, "eps", options.eps);
}

bool knows_tokens(const Streams& sizes) {
  return sizes.token_axes.has_rank() && !std::ranges::contains(sizes.token_axes, kUnknown);
}

SinkhornSteps<TensorSpec> steps_specs(const Streams& sizes, Index iters) {
  const auto flat = [&](Index rows) -> TensorSpec {
    if (!knows_tokens(sizes) || rows == kUnknown || iters == kUnknown)
      return {DType::f32, {kUnknown}};
    return {DType::f32, {saturating_product(sizes.tokens(), 2 * iters * rows * kSavedRow)}};
  };
  return {flat(sizes.n), flat(1)};
}

void expect_steps(const Contract& op, const SinkhornSteps<TensorSpec>& steps, const Streams& sizes,
                  Index iters) {
  const SinkhornSteps<TensorSpec> wanted = steps_specs(sizes, iters);
  op.expect("norms", steps.norms, wanted.norms);
  op.expect("sums", steps.sums, wanted.sums);
}

/// Gives the number of iterations.
Index measure_backward(const Streams& sizes, const TensorSpec& logits,
                       const SinkhornSteps<TensorSpec>& steps, const SinkhornOptions& options) {
  if (logits.present()) {
    if (steps.norms.present() || steps.sums.present())
      kBackward.refuse("logits and the saved steps are both given, but only one may be");
    kBackward.expect("logits", logits, sizes.all());
    expect_options(kBackward, options);
    return options.iters;
  }
  kBackward.expect("sums", steps.sums, DTypeSet{DType::f32});
  if (steps.sums.shape.has_rank() && steps.sums.shape.rank() != 1)
    kBackward.refuse("sums is {}, but must have rank 1, as mhc_sinkhorn gives it",
                     to_string(steps.sums));
  Index iters = kUnknown;
  if (knows_tokens(sizes) && steps.sums.shape.has_rank() && steps.sums.shape[0] != kUnknown) {
    const Index each = 2 * sizes.tokens() * kSavedRow;
    iters = each == 0 ? 1 : steps.sums.shape[0] / each;
    if (iters < 1 || iters > kMhcMaxIters || iters * each != steps.sums.shape[0]) {
      kBackward.refuse("sums is {}, but must have {} elements for each of 1 to {} iterations",
                       to_string(steps.sums), each, kMhcMaxIters);
    }
  }
  expect_steps(kBackward, steps, sizes, iters);
  return iters;
}

}  // namespace

SinkhornSteps<TensorSpec> infer_mhc_sinkhorn(const TensorSpec& logits,
                                             const SinkhornOptions& options) {
  expect_options(kForward, options);
  const SinkhornSteps<TensorSpec> specs =
      steps_specs(measure(kForward, "logits", logits), options.iters);
  kForward.expect("norms", specs.norms, DTypeSet{DType::f32});
  return specs;
}

Plan plan_mhc_sinkhorn(const Layout& logits, const Layout& out, const SinkhornSteps<Layout>& steps,
                       const SinkhornOptions& options) {
  expect_options(kForward, options);
  const Streams sizes = measure(kForward, "logits", logits);
  kForward.expect("out", out, sizes.all());
  const bool saves = steps.norms.present();
  if (saves != steps.sums.present())
    kForward.refuse("only {} is given, but norms and sums go together", saves ? "norms" : "sums");
  if (saves) expect_steps(kForward, sliced<TensorSpec>(steps), sizes, options.iters);
  const int axes = sizes.token_axes.rank();
  return make_plan(
      {kForward,
       {{"logits", logits}},
       {{"out", out}, {"norms", steps.norms}, {"sums", steps.sums}}},
      [&] {
        return SinkhornForwardPlan{{kForward, sizes, options, steps, saves},
                                   PerToken::of(logits, axes),
                                   PerToken::of(out, axes)};
      },
      [&] {
        return sinkhorn_job(sizes, logits, out, saved_steps(steps, sizes.n, options.iters),
                            options);
      });
}

TensorSpec infer_mhc_sinkhorn_backward(const TensorSpec& grad_out, const TensorSpec& logits,
                                       const SinkhornSteps<TensorSpec>& steps,
                                       const SinkhornOptions& options) {
  measure_backward(measure(kBackward, "grad_out", grad_out), logits, steps, options);
  return grad_out;
}

Plan plan_mhc_sinkhorn_backward(const Layout& grad_out, const Layout& logits,
                                const SinkhornSteps<Layout>& steps, const Layout& grad_logits,
                                const SinkhornOptions& options) {
  const Streams sizes = measure(kBackward, "grad_out", grad_out);
  const Index iters = measure_backward(sizes, logits, sliced<TensorSpec>(steps), options);
  kBackward.expect("grad_logits", grad_logits, sizes.all());
  const int axes = sizes.token_axes.rank();
  return make_plan(
      {kBackward,
       {{"grad_out", grad_out}, {"logits", logits}, {"norms", steps.norms}, {"sums", steps.sums}},
       {{"grad_logits", grad_logits}}},
      [&] {
        return SinkhornBackwardPlan{{kBackward, sizes, {iters, options.eps}, steps, true},
                                    PerToken::of(grad_out, axes),
                                    PerToken::of(logits, axes),
                                    PerToken::of(grad_logits, axes)};
      },
      [&] {
        return sinkhorn_backward_job(kBackward, sizes, grad_out, logits,
                                     saved_steps(steps, sizes.n, iters), grad_logits,
                                     {iters, options.eps});
      });
}

}  // namespace foothill
