#pragma once

#include "ops/mhc/lane_kernels.h"
#include "ops/mhc/tokens.h"

namespace foothill::mhc {

/// Sinkhorn on one vector of tokens. Matrices are as LaneKernels lays them out.
class Sinkhorn {
 public:
  Sinkhorn() = default;
  Sinkhorn(const LaneKernels& kernels, Index n, SinkhornOptions options)
      : kernels_(&kernels), n_(n), options_(options) {}

  /// The size of `steps`.
  Index steps_floats() const { return 2 * options_.iters * step_floats(); }

  /// Leaves their softmax in `logits`. `steps` may be null.
  void forward(float* logits, float* out, float* steps) const;

  /// Turns the gradient of the result into that of the logits. With no `softmax` it uses the first
  /// step's matrix, which has eps added.
  void backward(float* gradient, const float* softmax, const float* steps) const;

  void save(const float* steps, const SinkhornSteps<Sink>& saved, cpu::Range tokens) const;
  void load(float* steps, const SinkhornSteps<Source>& saved, cpu::Range tokens) const;

 private:
  Index matrix_floats() const { return n_ * n_ * kernels_->lanes; }
  Index step_floats() const { return matrix_floats() + n_ * kernels_->lanes; }

  const LaneKernels* kernels_ = nullptr;
  Index n_ = 0;
  SinkhornOptions options_;
};

}  // namespace foothill::mhc
