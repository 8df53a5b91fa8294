// The part of the backward that concerns the gates.

#include "ops/mhc/cuda_pre_backward.cuh"

#include <optional>

#include "ops/mhc/cuda_sinkhorn.cuh"

namespace foothill::mhc {
namespace {

constexpr int kThreads = 256;
constexpr int kParts = 3;

struct Arguments : PreBackward {
  float post_eps;
  SinkhornOptions sinkhorn;  ///< With no iterations if there is none. Its eps is hc_eps.
  SinkhornSteps<Sink> scratch;
  float* dots;      ///< [token][stream]: of x with grad_h_in.
  float* summands;  ///< [F + kParts][token]: each token's share of the gradients of bias and alpha.
};

struct Dots {
  Source x;
  Source grad_h_in;
  float* dots;
  Index shares;
};

template <DType T, int Capacity, Rows Kind>
FOOTHILL_KERNEL(kThreads)
dot_streams(const __grid_constant__ Dots a) {
  const Index token = block_number();
  std::array<float, Capacity> dots{};
  for (StreamShare<T, Capacity, Kind> share{thread_number()}; share.number < a.shares;
       share.number += thread_count()) {
    const auto x = share.template load_streams<T, Capacity>(a.x, token);
    const auto gradient = share.template load<T>(row_of<Kind>(a.grad_h_in, token));
    FOOTHILL_UNROLL
    for (int i = 0; i < Capacity; ++i) {
      if (i < a.x.rows) add_dot(dots[i], x[i], gradient);
    }
  }
  const auto total = reduce_block(dots);
  if (thread_number() < a.x.rows)
    a.dots[token * a.x.rows + thread_number()] = total(thread_number());
}

/// One lane's share of a token's gates.
class GateGradients {
 public:
  FOOTHILL_DEVICE GateGradients(const Arguments& arguments, Index token)
      : a_(arguments), token_(token), inv_rms_(read(a_.back.inv_rms, token, 0)) {}

  template <int Part>
  FOOTHILL_DEVICE float logit(int f) const {
    return fmaf(alpha(Part), normalized(f), read(a_.in.bias, 0, f));
  }

  /// Takes the gradient of a projection after its alpha and bias.
  template <int Part>
  FOOTHILL_DEVICE void add(int f, float gradient) {
    a_.summands[f * a_.tokens + token_] = gradient;
    *a_.grad_mix_at(token_, f) = alpha(Part) * gradient * inv_rms_;
    of_alpha_[Part] += gradient * normalized(f);
  }

  /// Gives what the stream was mixed into h_in by.
  FOOTHILL_DEVICE float add_sigmoids(int i) {
    const auto& back = a_.back;
    const bool has_premix = a_.in.premix.present();
    const float dot = a_.dots[token_ * a_.n + i];
    const float pre =
        back.h_pre.present() ? read(back.h_pre, token_, i) - a_.sinkhorn.eps : sigmoid(logit<0>(i));
    add<0>(i, (read(back.grad_h_pre, token_, i) + (has_premix ? 0 : dot)) * pre * (1 - pre));
    write(a_.grads.premix, token_, i, has_premix ? dot : 0);
    if (a_.projections > a_.n) {
      const float post = back.h_post.present() ? (read(back.h_post, token_, i) - a_.post_eps) / 2
                                               : sigmoid(logit<1>(a_.n + i));
      add<1>(a_.n + i, read(back.grad_h_post, token_, i) * 2 * post * (1 - post));
    }
    return has_premix ? read(a_.in.premix, token_, i) : pre + a_.sinkhorn.eps;
  }

  /// Gives the factor of x in its own gradient. All lanes call it.
  FOOTHILL_DEVICE float finish(int lanes, bool publishes) const {
    double of_norm = 0;
    FOOTHILL_UNROLL
    for (int part = 0; part < kParts; ++part) {
      const double total = reduce_lanes(of_alpha_[part], lanes);
      if (part < a_.in.alpha.columns) of_norm += alpha(part) * total;
      if (publishes)
        a_.summands[(a_.projections + part) * a_.tokens + token_] = static_cast<float>(total);
    }
    // An all-zero token may have an inv_rms whose square overflows.
    return static_cast<float>(-of_norm) / static_cast<float>(std::max<Index>(a_.n * a_.width, 1)) *
           inv_rms_ * inv_rms_;
  }

 private:
  FOOTHILL_DEVICE float alpha(int part) const { return read(a_.in.alpha, 0, part); }
  FOOTHILL_DEVICE float normalized(int f) const {
    return read(a_.back.h_mix, token_, f) * inv_rms_;
  }

  const Arguments& a_;
  Index token_;
  float inv_rms_;
  std::array<double, kParts> of_alpha_{};
};

template <int Lanes>
FOOTHILL_KERNEL(StepScratch::kThreads, 1)
differentiate_gates(const __grid_constant__ Arguments a) {
  const int lane = thread_number() % Lanes;
  const int sigmoids = 2 * a.n;
  const Index padded_tokens = round_up(a.tokens, PreBackward::kTileTokens);
  for_each_token<Lanes>(padded_tokens, [&](Index own, Index slot) {
    const bool exists = own < a.tokens;
    const Index token = exists ? own : a.tokens - 1;
    for (int f = (exists ? a.projections : 0) + lane; f < a.padded_projections; f += Lanes)
      *a.grad_mix_at(own, f) = 0;
    GateGradients gates(a, token);
    const float mixing = exists && lane < a.n ? gates.add_sigmoids(lane) : 0;
    if (a.sinkhorn.iters > 0) {
      const SinkhornRow<Lanes> row(a.n, exists, a.sinkhorn);
      typename SinkhornRow<Lanes>::Line logits{};
      row.for_each([&](int j, int element) { logits[j] = gates.logit<2>(sigmoids + element); });
      auto gradient = row.read_row(a.back.grad_h_res, token);
      row.differentiate(gradient, logits, {a.back.norms, a.back.sums}, token, a.scratch, slot);
      row.for_each([&](int j, int element) { gates.add<2>(sigmoids + element, gradient[j]); });
    } else {
      for (int f = sigmoids + lane; exists && f < a.projections; f += Lanes)
        gates.add<2>(f, read(a.back.grad_h_res, token, f - sigmoids));
    }
    const float of_x = gates.finish(Lanes, exists && lane == 0);
    if (exists && lane < a.n)
      write_aligned(narrow<DType::f32, 2>({of_x, mixing}),
                    reinterpret_cast<std::byte*>(a.weights + 2 * (token * a.n + lane)));
  });
}

struct Totals {
  const float* summands;
  Index tokens;
  int projections;
  Sink bias;
  Sink alpha;
};

FOOTHILL_KERNEL(kThreads) sum_tokens(const __grid_constant__ Totals a) {
  const auto f = static_cast<int>(block_number());
  std::array<double, 1> sum{};
  for (Index token = thread_number(); token < a.tokens; token += kThreads)
    sum[0] += a.summands[f * a.tokens + token];
  const auto total = static_cast<float>(reduce_block(sum)(0));
  if (thread_number() > 0) return;
  f < a.projections ? write(a.bias, 0, f, total) : write(a.alpha, 0, f - a.projections, total);
}

void dot_all_streams(const Arguments& a) {
  visit_streams(a.in.x.dtype, rows_of(a.in.x, a.back.grad_h_in), [&]<DType T, Rows Kind>() {
    visit_capacity(a.n, [&]<int Capacity>() {
      const Index shares = StreamShare<T, Capacity, Kind>::count(a.width);
      const int threads = threads_for_token(a.tokens, shares, kThreads);
      const Dots dots{a.in.x, a.back.grad_h_in, a.dots, shares};
      launch(dot_streams<T, Capacity, Kind>,
             {a.tokens, threads, reduction_bytes(Capacity, threads)}, dots);
    });
  });
}

}  // namespace

Job pre_backward_job(const Contract& op, const PreSizes& sizes, const MhcPreInputs<Layout>& forward,
                     const MhcPreBackwardInputs<Layout>& in, const MhcPreInputs<Layout>& grads,
                     const MhcPreOptions& options) {
  const Index tokens = sizes.tokens();
  const Index padded_tokens = round_up(tokens, PreBackward::kTileTokens);
  const Index padded_projections = round_up(sizes.projections, PreBackward::kTileRows);
  const Index iters = options.sinkhorn_iters.value_or(0);
  WorkspaceLayout workspace(op);
  const Index grad_mix = workspace.add({padded_tokens, padded_projections, sizeof(float)});
  const Index weights = workspace.add({tokens, sizes.n, 2, sizeof(float)});
  const Index dots = workspace.add({tokens, sizes.n, sizeof(float)});
  const Index summands = workspace.add({tokens, sizes.projections + kParts, sizeof(float)});
  const StepScratch scratch(workspace, padded_tokens, sizes.n, in.norms.present() ? 0 : iters);
  std::optional<PhiGradient> of_phi;
  if (grads.phi.present() && sizes.width > 0) of_phi.emplace(workspace, sizes);

  const int axes = sizes.token_axes.rank();
  const auto run = [=, inputs = per_token(forward, axes), back = per_token(in, axes),
                    outputs = per_token(grads, axes)](const Launch& addresses) {
    Binder binder(addresses);
    std::byte* const memory = WorkspaceLayout::start(addresses.workspace);
    const auto floats = [memory](Index place) { return reinterpret_cast<float*>(memory + place); };
    const Arguments a{{binder.inputs(inputs), binder.inputs(back), binder.outputs(outputs), tokens,
                       sizes.width, static_cast<int>(sizes.n), static_cast<int>(sizes.projections),
                       static_cast<int>(padded_projections), floats(grad_mix), floats(weights)},
                      sizes.post_eps(options),
                      {iters, options.hc_eps},
                      scratch.in(memory),
                      floats(dots),
                      floats(summands)};
    dot_all_streams(a);
    visit_capacity(sizes.n,
                   [&]<int Lanes>() { launch(differentiate_gates<Lanes>, scratch.grid(), a); });
    if (a.grads.bias.present() || a.grads.alpha.present()) {
      launch(sum_tokens,
             {sizes.projections + sizes.parts, kThreads, reduction_bytes<double>(1, kThreads)},
             Totals{a.summands, tokens, a.projections, a.grads.bias, a.grads.alpha});
    }
    if (of_phi) of_phi->run(a, memory);
    differentiate_streams(a);
  };
  return {run, workspace.bytes()};
}

}  // namespace foothill::mhc
