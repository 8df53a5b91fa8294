#include "ops/mhc/permutations.h"

namespace foothill::mhc {

PermutationsPlan lay_out_permutations(const Contract& op, const Streams& sizes,
                                      const Layout& grad_out, const Layout& logits,
                                      const Layout& out) {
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

}  // namespace foothill::mhc
