// Sinkhorn as an operator of its own.

#include "ops/mhc/cuda_sinkhorn.cuh"

namespace foothill::mhc {
namespace {

struct Forward {
  Source logits;
  Sink out;
  SinkhornSteps<Sink> steps;
  Index tokens;
  int n;
  SinkhornOptions options;
};

template <int Lanes>
FOOTHILL_KERNEL(StepScratch::kThreads)
balance(const __grid_constant__ Forward a) {
  const Index own = grid_thread() / Lanes;
  const Index token = std::min(own, a.tokens - 1);
  const SinkhornRow<Lanes> row(a.n, own < a.tokens, a.options);
  auto logits = row.read_row(a.logits, token);
  row.write_row(a.out, token, row.forward(logits, a.steps, token));
}

struct Backward {
  Source grad_out;
  Source logits;
  SinkhornSteps<Source> saved;
  Sink grad_logits;
  SinkhornSteps<Sink> scratch;
  Index tokens;
  int n;
  SinkhornOptions options;
};

template <int Lanes>
FOOTHILL_KERNEL(StepScratch::kThreads)
balance_backward(const __grid_constant__ Backward a) {
  for_each_token<Lanes>(a.tokens, [&](Index own, Index slot) {
    const Index token = std::min(own, a.tokens - 1);
    const SinkhornRow<Lanes> row(a.n, own < a.tokens, a.options);
    auto gradient = row.read_row(a.grad_out, token);
    row.differentiate(gradient, row.read_row(a.logits, token), a.saved, token, a.scratch, slot);
    row.write_row(a.grad_logits, token, gradient);
  });
}

}  // namespace

Job sinkhorn_job(const Streams& sizes, const Layout& logits, const Layout& out,
                 const SinkhornSteps<PerToken>& steps, const SinkhornOptions& options) {
  const int axes = sizes.token_axes.rank();
  return {[=, input = PerToken::of(logits, axes),
           output = PerToken::of(out, axes)](const Launch& addresses) {
    Binder binder(addresses);
    const Forward a{binder.input(input), binder.output(output),     binder.outputs(steps),
                    sizes.tokens(),      static_cast<int>(sizes.n), options};
    visit_capacity(sizes.n, [&]<int Lanes>() {
      launch(balance<Lanes>,
             {ceil_div(a.tokens * Lanes, StepScratch::kThreads), StepScratch::kThreads}, a);
    });
  }};
}

Job sinkhorn_backward_job(const Contract& op, const Streams& sizes, const Layout& grad_out,
                          const Layout& logits, const SinkhornSteps<PerToken>& steps,
                          const Layout& grad_logits, const SinkhornOptions& options) {
  const int axes = sizes.token_axes.rank();
  WorkspaceLayout workspace(op);
  const StepScratch scratch(workspace, sizes.tokens(), sizes.n,
                            logits.present() ? options.iters : 0);
  const auto run = [=, incoming = PerToken::of(grad_out, axes), input = PerToken::of(logits, axes),
                    output = PerToken::of(grad_logits, axes)](const Launch& addresses) {
    Binder binder(addresses);
    const Backward a{binder.input(incoming),
                     binder.input(input),
                     binder.inputs(steps),
                     binder.output(output),
                     scratch.in(WorkspaceLayout::start(addresses.workspace)),
                     sizes.tokens(),
                     static_cast<int>(sizes.n),
                     options};
    visit_capacity(sizes.n,
                   [&]<int Lanes>() { launch(balance_backward<Lanes>, scratch.grid(), a); });
  };
  return {run, workspace.bytes()};
}

}  // namespace foothill::mhc
