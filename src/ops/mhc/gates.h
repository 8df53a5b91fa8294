#pragma once

#include <array>
#include <optional>

#include "ops/mhc/shapes.h"
#include "ops/mhc/sinkhorn.h"

// What mhc_pre makes of a token's projections, and what its two directions share.

namespace foothill::mhc {

/// Works on one vector of tokens.
struct Gates {
  Gates() = default;
  Gates(const PreSizes& sizes, const MhcPreOptions& options)
      : kernels(&lane_kernels()),
        lanes(kernels->lanes),
        n(sizes.n),
        projections(sizes.projections),
        sigmoids(std::min(projections, 2 * n)),
        hc_eps(options.hc_eps),
        post_eps(sizes.post_eps(options)) {
    if (options.sinkhorn_iters)
      sinkhorn.emplace(*kernels, n, SinkhornOptions{*options.sinkhorn_iters, hc_eps});
  }

  Index part(Index f) const { return f < n ? 0 : (f < 2 * n ? 1 : 2); }

  /// Turns lanes of h_mix * inv_rms into the sigmoids of h_pre and h_post, and the logits.
  void activate(float* values, const Source& alpha, const Source& bias) const {
    std::array<float, 3> scales{};
    alpha.read(0, scales.data());
    for (Index f = 0; f < projections; ++f) {
      float shift = 0;
      std::memcpy(&shift, bias.data + f * bias.column_stride, sizeof shift);
      const float scale = scales[part(f)];
      for (Index i = f * lanes; i < (f + 1) * lanes; ++i) values[i] = scale * values[i] + shift;
    }
    kernels->sigmoid(values, sigmoids);
  }

  const LaneKernels* kernels = nullptr;
  Index lanes = 0;
  Index n = 0;
  Index projections = 0;
  Index sigmoids = 0;
  float hc_eps = 0;
  float post_eps = 0;
  std::optional<Sinkhorn> sinkhorn;
};

}  // namespace foothill::mhc
