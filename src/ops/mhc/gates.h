#pragma once

#include <array>
#include <optional>

#include "ops/mhc/shapes.h"
#include "ops/mhc/sinkhorn.h"

// What mhc_pre makes of a token's projections, and what its two directions share.

namespace foothill::mhc {

enum class Form : std::uint8_t { standard, factorial, no_res, head };

constexpr Index projections_of(Form form, Index n) {
  switch (form) {
    case Form::standard: return n * n + 2 * n;
    case Form::factorial: return factorial(n) + 2 * n;
    case Form::no_res: return 2 * n;
    default: return n;
  }
}

struct PreSizes : Streams {
  std::optional<Form> form;
  Index projections = kUnknown;
  Index parts =
      kUnknown;  ///< Of the projections, each with its alpha: for h_pre, h_post and h_res.
};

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
        post_eps(sizes.form == Form::no_res ? options.hc_eps : 0) {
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

MhcPreInputs<PerToken> per_token(const MhcPreInputs<Layout>& tensors, int token_axes);

}  // namespace foothill::mhc
