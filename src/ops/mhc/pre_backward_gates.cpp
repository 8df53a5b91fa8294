#include <algorithm>
#include <numeric>
#include <utility>

#include "ops/mhc/pre_backward.h"

namespace foothill::mhc {
namespace {

constexpr Index kMaxLanes = cpu::kMaxVectorBytes / 4;
using PerStream = std::array<float, kMhcMaxStreams * kMaxLanes>;

class GateGradients {
 public:
  GateGradients(const BackwardChunk& chunk, Index worker, cpu::Range tokens)
      : chunk_(chunk),
        gates_(chunk.plan.gates),
        back_(chunk.back),
        tokens_(tokens),
        n_(gates_.n),
        lanes_(gates_.lanes),
        memory_(chunk.memory(worker)),
        values_(floats(chunk.plan.lane_values)),
        gradients_(floats(chunk.plan.lane_gradients)),
        normalized_(floats(chunk.plan.lane_mix)) {}

  void run() {
    recall_forward();
    differentiate_sigmoids();
    differentiate_logits();
    for (Index i = 0; i < tokens_.size(); ++i) deliver(i);
  }

 private:
  float* floats(Index place) const { return reinterpret_cast<float*>(memory_ + place); }

  void read(const Source& tensor, float* to, Index count) const {
    read_lanes(tensor, tokens_, to, count, lanes_);
  }

  /// Leaves the sigmoids in `values_`, and the logits too if there is a bias.
  void recall_forward() {
    read(back_.inv_rms, inv_rms_.data(), 1);
    read(back_.h_mix, normalized_, gates_.projections);
    for (Index f = 0; f < gates_.projections; ++f) {
      for (Index i = 0; i < lanes_; ++i) normalized_[f * lanes_ + i] *= inv_rms_[i];
    }
    if (chunk_.in.bias.present()) {
      std::copy_n(normalized_, gates_.projections * lanes_, values_);
      gates_.activate(values_, chunk_.in.alpha, chunk_.in.bias);
    }
    if (back_.h_pre.present()) read(back_.h_pre, values_, n_);
    for (Index i = 0; i < n_ * lanes_; ++i) {
      mixing_[i] = values_[i] + (back_.h_pre.present() ? 0 : gates_.hc_eps);
      if (back_.h_pre.present()) values_[i] -= gates_.hc_eps;
    }
    if (chunk_.in.premix.present()) read(chunk_.in.premix, mixing_.data(), n_);
    if (!back_.h_post.present()) return;
    read(back_.h_post, values_ + n_ * lanes_, n_);
    for (Index i = n_ * lanes_; i < 2 * n_ * lanes_; ++i)
      values_[i] = (values_[i] - gates_.post_eps) / 2;
  }

  void differentiate_sigmoids() const {
    PerStream dots;
    chunk_.plan.dotter.run({{&chunk_.in.x, 1}, {}, {&back_.grad_h_in, 1}}, {nullptr, dots.data()},
                           tokens_, {0, chunk_.plan.width});
    read(back_.grad_h_pre, gradients_, n_);
    for (Index i = 0; i < tokens_.size(); ++i) {
      float* const own = &dots[i * n_];
      for (Index j = 0; !chunk_.in.premix.present() && j < n_; ++j)
        gradients_[j * lanes_ + i] += std::exchange(own[j], 0);
      chunk_.grads.premix.write(tokens_.begin + i, own);
    }
    read(back_.grad_h_post, gradients_ + n_ * lanes_, gates_.sigmoids - n_);
    for (Index i = 0; i < gates_.sigmoids * lanes_; ++i)
      gradients_[i] *= (i < n_ * lanes_ ? 1.0F : 2.0F) * values_[i] * (1 - values_[i]);
  }

  void differentiate_logits() const {
    float* const logits = values_ + gates_.sigmoids * lanes_;
    float* const gradient = gradients_ + gates_.sigmoids * lanes_;
    float* const steps = floats(chunk_.plan.lane_steps);
    const bool recomputes = !back_.norms.present();
    if (gates_.sinkhorn) {
      recomputes ? gates_.sinkhorn->forward(logits, gradient, steps)
                 : gates_.sinkhorn->load(steps, {back_.norms, back_.sums}, tokens_);
    }
    read(back_.grad_h_res, gradient, gates_.projections - gates_.sigmoids);
    if (gates_.sinkhorn) gates_.sinkhorn->backward(gradient, recomputes ? logits : nullptr, steps);
  }

  void deliver(Index lane) const {
    const Index token = tokens_.begin + lane;
    const float inv_rms = inv_rms_[lane];
    std::array<float, 3> alpha{};
    chunk_.in.alpha.read(0, alpha.data());
    std::array<double, 3> of_alpha{};
    float* const of_bias = chunk_.summands(token);
    float* const of_mix = chunk_.grad_mix(token);
    for (Index f = 0; f < gates_.projections; ++f) {
      const float gradient = gradients_[f * lanes_ + lane];
      of_bias[f] = gradient;
      of_alpha[gates_.part(f)] += gradient * normalized_[f * lanes_ + lane];
      of_mix[f] = alpha[gates_.part(f)] * gradient * inv_rms;
    }
    std::ranges::copy(of_alpha, of_bias + gates_.projections);

    // An all-zero token may have an inv_rms whose square overflows.
    const auto of_norm = static_cast<float>(
        std::transform_reduce(alpha.begin(), alpha.end(), of_alpha.begin(), 0.0));
    const auto count = static_cast<float>(std::max<Index>(n_ * chunk_.plan.width, 1));
    for (Index j = 0; j < n_; ++j) {
      const std::array weights{weight(-of_norm / count * inv_rms * inv_rms),
                               weight(mixing_[j * lanes_ + lane]), 1.0F};
      std::copy_n(weights.begin(), chunk_.plan.finishing_inputs, chunk_.weights(j, token));
    }
  }

  const BackwardChunk& chunk_;
  const Gates& gates_;
  const MhcPreBackwardInputs<Source>& back_;
  cpu::Range tokens_;
  Index n_;
  Index lanes_;
  std::byte* memory_;
  float* values_;
  float* gradients_;  // Of the projections after their alpha and bias.
  float* normalized_;
  std::array<float, kMaxLanes> inv_rms_{};
  PerStream mixing_{};  // What h_in was mixed by.
};

}  // namespace

void differentiate_gates(const BackwardChunk& chunk, Index worker, cpu::Range tokens) {
  GateGradients(chunk, worker, tokens).run();
}

}  // namespace foothill::mhc
