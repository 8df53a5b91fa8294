#include "ops/mhc/jobs.h"
#include "ops/mhc/permutations.h"

namespace foothill {

using namespace mhc;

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

}  // namespace

TensorSpec infer_mhc_permutations(const TensorSpec& logits) {
  return measure(kForward, logits).all();
}

Plan plan_mhc_permutations(const Layout& logits, const Layout& out) {
  const Streams sizes = measure(kForward, logits);
  kForward.expect("out", out, sizes.all());
  return make_plan(
      {kForward, {{"logits", logits}}, {{"out", out}}},
      [&] { return lay_out_permutations(kForward, sizes, {}, logits, out); },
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
      [&] {
        return lay_out_permutations(kBackward, measure(kBackward, logits), grad_out, logits,
                                    grad_logits);
      },
      [&] { return permutations_job(measure(kBackward, logits), grad_out, logits, grad_logits); });
}

}  // namespace foothill
