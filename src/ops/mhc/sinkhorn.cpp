#include "ops/mhc/sinkhorn.h"

namespace foothill::mhc {

void Sinkhorn::forward(float* logits, float* out, float* steps) const {
  kernels_->softmax(logits, n_, n_, steps == nullptr ? nullptr : steps + matrix_floats());
  kernels_->sinkhorn[n_ - 1].forward(out, logits, options_, steps);
}

void Sinkhorn::backward(float* gradient, const float* softmax, const float* steps) const {
  kernels_->sinkhorn[n_ - 1].backward(gradient, options_.iters, steps);
  kernels_->softmax_backward(gradient, softmax == nullptr ? steps : softmax, n_, n_);
}

void Sinkhorn::save(const float* steps, const SinkhornSteps<Sink>& saved, cpu::Range tokens) const {
  for (Index t = 0; t < 2 * options_.iters; ++t, steps += step_floats()) {
    write_lanes(saved.norms.at_step(t), tokens, steps, kernels_->lanes);
    write_lanes(saved.sums.at_step(t), tokens, steps + matrix_floats(), kernels_->lanes);
  }
}

void Sinkhorn::load(float* steps, const SinkhornSteps<Source>& saved, cpu::Range tokens) const {
  for (Index t = 0; t < 2 * options_.iters; ++t, steps += step_floats()) {
    read_lanes(saved.norms.at_step(t), tokens, steps, n_ * n_, kernels_->lanes);
    read_lanes(saved.sums.at_step(t), tokens, steps + matrix_floats(), n_, kernels_->lanes);
  }
}

}  // namespace foothill::mhc
