// Planning, finding a workspace and running, in one call.

#include "foothill/workspace.h"
#include "ops/mhc/bundle.h"

namespace foothill {
namespace {

using mhc::members;
using mhc::sliced;

/// Takes tuples of views.
template <class Inputs, class Outputs>
void run(const Plan& plan, const Inputs& inputs, const Outputs& outputs) {
  const auto addresses = [](const auto&... view) { return std::array{view.data...}; };
  plan.run(std::apply(addresses, inputs), std::apply(addresses, outputs), Workspace(plan));
}

}  // namespace

void mhc_pre(const MhcPreInputs<ConstTensor>& in, const MhcPreOutputs<Tensor>& out,
             const MhcPreOptions& options) {
  run(plan_mhc_pre(sliced<Layout>(in), sliced<Layout>(out), options), members(in), members(out));
}

void mhc_pre_backward(const MhcPreInputs<ConstTensor>& forward,
                      const MhcPreBackwardInputs<ConstTensor>& in,
                      const MhcPreInputs<Tensor>& grads, const MhcPreOptions& options) {
  run(plan_mhc_pre_backward(sliced<Layout>(forward), sliced<Layout>(in), sliced<Layout>(grads),
                            options),
      std::tuple_cat(members(forward), members(in)), members(grads));
}

void mhc_post(const MhcPostInputs<ConstTensor>& in, const Tensor& out) {
  run(plan_mhc_post(sliced<Layout>(in), out), members(in), std::tie(out));
}

void mhc_post_backward(const ConstTensor& grad_out, const MhcPostInputs<ConstTensor>& forward,
                       const MhcPostInputs<Tensor>& grads) {
  run(plan_mhc_post_backward(grad_out, sliced<Layout>(forward), sliced<Layout>(grads)),
      std::tuple_cat(std::tie(grad_out), members(forward)), members(grads));
}

void mhc_post_pre(const MhcPostInputs<ConstTensor>& post, const MhcPreInputs<ConstTensor>& pre,
                  const Tensor& streams, const MhcPreOutputs<Tensor>& out,
                  const MhcPreOptions& options) {
  run(plan_mhc_post_pre(sliced<Layout>(post), sliced<Layout>(pre), streams, sliced<Layout>(out),
                        options),
      std::tuple_cat(members(post), members(pre)), std::tuple_cat(std::tie(streams), members(out)));
}

void mhc_sinkhorn(const ConstTensor& logits, const Tensor& out, const SinkhornSteps<Tensor>& steps,
                  const SinkhornOptions& options) {
  run(plan_mhc_sinkhorn(logits, out, sliced<Layout>(steps), options), std::tie(logits),
      std::tie(out, steps.norms, steps.sums));
}

void mhc_sinkhorn_backward(const ConstTensor& grad_out, const ConstTensor& logits,
                           const SinkhornSteps<ConstTensor>& steps, const Tensor& grad_logits,
                           const SinkhornOptions& options) {
  run(plan_mhc_sinkhorn_backward(grad_out, logits, sliced<Layout>(steps), grad_logits, options),
      std::tie(grad_out, logits, steps.norms, steps.sums), std::tie(grad_logits));
}

void mhc_permutations(const ConstTensor& logits, const Tensor& out) {
  run(plan_mhc_permutations(logits, out), std::tie(logits), std::tie(out));
}

void mhc_permutations_backward(const ConstTensor& grad_out, const ConstTensor& logits,
                               const Tensor& grad_logits) {
  run(plan_mhc_permutations_backward(grad_out, logits, grad_logits), std::tie(grad_out, logits),
      std::tie(grad_logits));
}

}  // namespace foothill
