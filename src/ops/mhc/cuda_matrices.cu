// Sinkhorn and the mix of permutations, as operators of their own.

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
  await_turn();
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
  await_turn();
  for_each_token<Lanes>(a.tokens, [&](Index own, Index slot) {
    const Index token = std::min(own, a.tokens - 1);
    const SinkhornRow<Lanes> row(a.n, own < a.tokens, a.options);
    auto gradient = row.read_row(a.grad_out, token);
    row.differentiate(gradient, row.read_row(a.logits, token), a.saved, token, a.scratch, slot);
    row.write_row(a.grad_logits, token, gradient);
  });
}

struct Permutations {
  Source grad_out;
  Source logits;
  Sink out;
  int n;
};

/// Where the p-th permutation takes each row, four bits to a row.
template <int Capacity>
FOOTHILL_DEVICE unsigned permutation(unsigned p, int n) {
  // From the last row back, each digit of p in the factorial base makes room for itself.
  unsigned columns = 0;
  FOOTHILL_UNROLL
  for (unsigned rows = 2; rows <= Capacity; ++rows) {
    if (static_cast<int>(rows) > n) break;
    const unsigned digit = p % rows;
    p /= rows;
    const unsigned ones = 0x11111111U >> (4 * (kMhcMaxStreams + 1 - rows));
    const unsigned at_least_digit = (columns + (8 - digit) * ones) >> 3 & ones;
    columns = (columns + at_least_digit) << 4 | digit;
  }
  return columns;
}

/// A warp takes a token, and its lanes share the permutations.
template <int Capacity, bool IsBackward>
FOOTHILL_KERNEL(kWarp)
mix_permutations(const __grid_constant__ Permutations a) {
  const Index token = block_number();
  const auto for_each_logit = [&](const auto& visit) {
    for (int p = thread_number(); p < a.logits.columns; p += kWarp)
      visit(p, read(a.logits, token, p));
  };
  await_turn();
  float most = -std::numeric_limits<float>::infinity();
  for_each_logit([&](int, float logit) { most = fmaxf(most, logit); });
  most = reduce_lanes(most, kWarp, Most());
  // In f32, thousands of like terms would all round one way.
  double sum = 0;
  for_each_logit([&](int, float logit) { sum += share_of(logit, most); });
  const auto scale = static_cast<float>(1 / reduce_lanes(sum));

  if constexpr (IsBackward) {
    const auto gradient_of = [&](int p) {
      const unsigned columns = permutation<Capacity>(p, a.n);
      float gradient = 0;
      for (int i = 0; i < a.n; ++i)
        gradient += read(a.grad_out, token, i * a.n + static_cast<int>(columns >> (4 * i) & 0xF));
      return gradient;
    };
    double mean = 0;
    for_each_logit([&](int p, float logit) { mean += gradient_of(p) * share_of(logit, most); });
    const float centre = static_cast<float>(reduce_lanes(mean)) * scale;
    for_each_logit([&](int p, float logit) {
      write(a.out, token, p, (gradient_of(p) - centre) * (share_of(logit, most) * scale));
    });
  } else {
    for (int i = 0; i < a.n; ++i) {
      std::array<double, Capacity> row{};
      for_each_logit([&](int p, float logit) {
        const auto column = static_cast<int>(permutation<Capacity>(p, a.n) >> (4 * i) & 0xF);
        FOOTHILL_UNROLL
        for (int j = 0; j < Capacity; ++j) row[j] += j == column ? share_of(logit, most) : 0;
      });
      FOOTHILL_UNROLL
      for (int j = 0; j < Capacity; ++j) {
        const auto total = static_cast<float>(reduce_lanes(row[j]));
        if (j == thread_number() && j < a.n) write(a.out, token, i * a.n + j, total * scale);
      }
    }
  }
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

Job permutations_job(const Streams& sizes, const Layout& grad_out, const Layout& logits,
                     const Layout& out) {
  const int axes = sizes.token_axes.rank();
  return {[sizes, incoming = PerToken::of(grad_out, axes), input = PerToken::of(logits, axes),
           output = PerToken::of(out, axes)](const Launch& addresses) {
    const bool is_backward = incoming.dtype != DType::none;
    Binder binder(addresses);
    const Permutations a{is_backward ? binder.input(incoming) : Source{}, binder.input(input),
                         binder.output(output), static_cast<int>(sizes.n)};
    visit_capacity(sizes.n, [&]<int Capacity>() {
      launch(is_backward ? mix_permutations<Capacity, true> : mix_permutations<Capacity, false>,
             {sizes.tokens(), kWarp}, a);
    });
  }};
}

}  // namespace foothill::mhc
