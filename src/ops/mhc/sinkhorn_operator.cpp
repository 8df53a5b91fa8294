#include "ops/mhc/sinkhorn_operator.h"

namespace foothill::mhc {
namespace {

PerToken saved_rows(const Layout& flat, Index rows, Index n, Index iters) {
  if (!flat.present()) return {};
  const Index element = bytes_of(flat.strides[0], DType::f32);
  const Index step = rows * kSavedRow * element;
  return {.token_stride = 2 * iters * step,
          .rows = rows,
          .row_stride = kSavedRow * element,
          .columns = n,
          .column_stride = element,
          .step_stride = step,
          .dtype = DType::f32};
}

}  // namespace

SinkhornSteps<PerToken> saved_steps(const SinkhornSteps<Layout>& flat, Index n, Index iters) {
  return {saved_rows(flat.norms, n, n, iters), saved_rows(flat.sums, 1, n, iters)};
}

SinkhornPlan::SinkhornPlan(const Contract& op, const Streams& sizes, const SinkhornOptions& options,
                           const SinkhornSteps<Layout>& saved, bool records)
    : cells(sizes.n * sizes.n),
      sinkhorn(lane_kernels(), sizes.n, options),
      steps(saved_steps(saved, sizes.n, options.iters)) {
  const Index scratch = 2 * cells * lane_kernels().lanes + (records ? sinkhorn.steps_floats() : 0);
  static_cast<LanePlan&>(*this) = {op, sizes.tokens(), scratch, 16 * options.iters * cells};
}

void run_cpu(const SinkhornForwardPlan& plan, const Launch& launch) {
  Binder binder(launch);
  const Source logits = binder.input(plan.logits);
  const Sink out = binder.output(plan.out);
  const auto saved = binder.outputs(plan.steps);
  const Index lanes = plan.kernels->lanes;
  plan.for_each_vector(launch, [&](cpu::Range tokens, float* values) {
    float* const result = values + plan.cells * lanes;
    float* const steps = saved.norms.present() ? result + plan.cells * lanes : nullptr;
    read_lanes(logits, tokens, values, plan.cells, lanes);
    plan.sinkhorn.forward(values, result, steps);
    write_lanes(out, tokens, result, lanes);
    if (steps != nullptr) plan.sinkhorn.save(steps, saved, tokens);
  });
}

void run_cpu(const SinkhornBackwardPlan& plan, const Launch& launch) {
  Binder binder(launch);
  const Source grad_out = binder.input(plan.grad_out);
  const Source logits = binder.input(plan.logits);
  const auto saved = binder.inputs(plan.steps);
  const Sink grad_logits = binder.output(plan.grad_logits);
  const Index lanes = plan.kernels->lanes;
  plan.for_each_vector(launch, [&](cpu::Range tokens, float* values) {
    float* const gradient = values + plan.cells * lanes;
    float* const steps = gradient + plan.cells * lanes;
    if (logits.present()) {
      read_lanes(logits, tokens, values, plan.cells, lanes);
      plan.sinkhorn.forward(values, gradient, steps);
    } else {
      plan.sinkhorn.load(steps, saved, tokens);
    }
    read_lanes(grad_out, tokens, gradient, plan.cells, lanes);
    plan.sinkhorn.backward(gradient, logits.present() ? values : nullptr, steps);
    write_lanes(grad_logits, tokens, gradient, lanes);
  });
}

}  // namespace foothill::mhc
