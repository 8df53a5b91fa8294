#pragma once

#include "core/workspace_layout.h"
#include "ops/mhc/cuda_tokens.cuh"

// The backward first differentiates each token's gates. The gradients of x and phi are then
// products with that of the projections.

namespace foothill::mhc {

struct PreBackward {
  /// The gradient of the projections lies in tiles of this many tokens by four, padded with zeros
  /// to whole tiles and to a multiple of kTileRows projections.
  static constexpr int kTileTokens = 16;
  static constexpr int kTileRows = 24;

  FOOTHILL_DEVICE float* grad_mix_at(Index token, int f) const {
    return grad_mix + (token / kTileTokens * (padded_projections / 4) + f / 4) * (4 * kTileTokens) +
           token % kTileTokens * 4 + f % 4;
  }

  MhcPreInputs<Source> in;
  MhcPreBackwardInputs<Source> back;
  MhcPreInputs<Sink> grads;
  Index tokens;
  Index width;
  int n;
  int projections;
  int padded_projections;

  // In the workspace.
  float* grad_mix;
  float* weights;  ///< [token][stream]: the factors of x and of grad_h_in in the gradient of x.
};

void differentiate_streams(const PreBackward& a);

/// The gradients of phi and gamma. Slabs of tokens are summed apart, and then together.
class PhiGradient {
 public:
  PhiGradient(WorkspaceLayout& workspace, const PreSizes& sizes);

  void run(const PreBackward& a, std::byte* workspace) const;

 private:
  Index slab_tokens_;
  Index slabs_;
  Index place_;
};

}  // namespace foothill::mhc
