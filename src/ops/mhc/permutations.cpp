// The factorial form's stand-in for Sinkhorn.

#include "ops/mhc/jobs.h"
#include "ops/mhc/lane_plan.h"
#include "ops/mhc/shapes.h"

namespace foothill {
namespace mhc {
namespace {

constexpr Contract kForward("mhc_permutations");
constexpr Contract kBackward("mhc_permutations_backward");

Streams measure(const Contract& op, const TensorSpec& logits) {
  op.expect("logits", logits, DTypeSet{DType::f32});
  Streams sizes{DType::f32, token_axes(op, "logits", logits, 1, "n!")};
  if (!logits.shape.has_rank() || logits.shape.back() == kUnknown) return sizes;
  for (sizes.n = 1; factorial(sizes.n) != logits.shape.back(); ++sizes.n) {
    if (sizes.n == kMhcMaxStreams) {
      op.refuse("logits is {}, but its last length must be n! for an n of 1 to {}",
                to_string(logits), kMhcMaxStreams);
    }
  }
  sizes.width = sizes.n;
  return sizes;
}

/// Only the backward has `grad_out`, and its `out` is the gradient of the logits.
struct PermutationsPlan : LanePlan {
  Index n = 0;
  PerToken grad_out;
  PerToken logits;
  PerToken out;
};

void run_cpu(const PermutationsPlan& plan, const Launch& launch) {
  Binder binder(launch);
  const bool backward = plan.grad_out.dtype != DType::none;
  const Source grad_out = backward ? binder.input(plan.grad_out) : Source{};
  const Source logits = binder.input(plan.logits);
  const Sink out = binder.output(plan.out);
  const Index lanes = plan.kernels->lanes;
  const Index count = logits.columns;
  const LaneKernels::Permutations& mix = plan.kernels->permutations[plan.n - 1];
  plan.for_each_vector(launch, [&](cpu::Range tokens, float* matrix) {
    float* const shares = matrix + plan.n * plan.n * lanes;
    read_lanes(logits, tokens, shares, count, lanes);
    plan.kernels->softmax(shares, 1, count, nullptr);
    if (!backward) {
      mix.forward(matrix, shares);
      return write_lanes(out, tokens, matrix, lanes);
    }
    read_lanes(grad_out, tokens, matrix, plan.n * plan.n, lanes);
    float* const gradient = shares + count * lanes;
    mix.backward(gradient, matrix);
    plan.kernels->softmax_backward(gradient, shares, 1, count);
    write_lanes(out, tokens, gradient, lanes);
  });
}

PermutationsPlan lay_out(const Contract& op, const Streams& sizes, const Layout& grad_out,
                         const Layout& logits, const Layout& out) {
  const int axes = sizes.token_axes.rank();
  const Index count = factorial(sizes.n);
  return {{op, sizes.tokens(),
           (sizes.n * sizes.n + (grad_out.present() ? 2 : 1) * count) * lane_kernels().lanes,
           64 * count},
          sizes.n,
          PerToken::of(grad_out, axes),
          PerToken::of(logits, axes),
          PerToken::of(out, axes)};
}

}  // namespace
}  // namespace mhc

using namespace mhc;

TensorSpec infer_mhc_permutations(const TensorSpec& logits) {
  return measure(kForward, logits).all();
}

Plan plan_mhc_permutations(const Layout& logits, const Layout& out) {
  const Streams sizes = measure(kForward, logits);
  kForward.expect("out", out, sizes.all());
  return make_plan(
      {kForward, {{"logits", logits}}, {{"out", out}}},
      [&] { return lay_out(kForward, sizes, {}, logits, out); },
      [&] { return permutations_job(sizes, {}, logits, out); });
}

TensorSpec infer_mhc_permutations_backward(const TensorSpec& grad_out, const TensorSpec& logits) {
  kBackward.expect("grad_out", grad_out, measure(kBackward, logits).all());
  return logits;
}

Plan plan_mhc_permutations_backward(const Layout& grad_out, const Layout& logits,
                                    const Layout& grad_logits) {
  kBackward.expect("grad_logits", grad_logits, infer_mhc_permutations_backward(grad_out, logits));
  return make_plan(
      {kBackward, {{"grad_out", grad_out}, {"logits", logits}}, {{"grad_logits", grad_logits}}},
      [&] { return lay_out(kBackward, measure(kBackward, logits), grad_out, logits, grad_logits); },
      [&] { return permutations_job(measure(kBackward, logits), grad_out, logits, grad_logits); });
}

}  // namespace foothill
