#pragma once

#include <array>

#include "core/arithmetic.h"
#include "foothill/mhc.h"

namespace foothill::mhc {

/// Arithmetic on a few values of many tokens. Every array is of whole vectors, and each token has
/// one lane of them.
struct LaneKernels {
  Index lanes;

  void (*sigmoid)(float* values, Index count);

  /// Takes `groups` of `size` values each, and gives any `sums` that it divided by. A value that is
  /// not finite makes its group NaN.
  void (*softmax)(float* values, Index groups, Index size, float* sums);
  void (*softmax_backward)(float* gradient, const float* softmax, Index groups, Index size);

  /// By n less one. Each step that is recorded has n * n values of its matrix, and then n sums.
  struct Sinkhorn {
    /// All that follows the softmax. `steps` may be null, and the first's sums must be there.
    void (*forward)(float* out, const float* softmax, SinkhornOptions options, float* steps);
    void (*backward)(float* gradient, Index iters, const float* steps);
  };
  std::array<Sinkhorn, kMhcMaxStreams> sinkhorn;

  /// By n less one. They mix the n! permutation matrices.
  struct Permutations {
    void (*forward)(float* out, const float* shares);
    void (*backward)(float* grad_shares, const float* grad_out);
  };
  std::array<Permutations, kMhcMaxStreams> permutations;
};

const LaneKernels& lane_kernels();

}  // namespace foothill::mhc
