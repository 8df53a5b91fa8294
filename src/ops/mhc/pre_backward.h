#pragma once

#include "cpu/matmul.h"
#include "ops/mhc/gates.h"
#include "ops/mhc/mixer.h"

namespace foothill::mhc {

/// Tokens go a chunk at a time. The threads first share its tokens, to differentiate their gates.
/// They then share the columns of the streams, so that each sum over tokens has one order.
struct PreBackwardPlan {
  /// Whole panels of a product, and whole blocks of a mix.
  static constexpr Index kBlockColumns = cpu::kPanelVectors * cpu::kMaxBlockLength;

  PreBackwardPlan() = default;
  PreBackwardPlan(const Contract& op, const PreSizes& sizes, const MhcPreInputs<Layout>& forward,
                  const MhcPreBackwardInputs<Layout>& inputs, const MhcPreInputs<Layout>& gradients,
                  const MhcPreOptions& options);

  Index blocks_per_stream() const { return ceil_div(width, kBlockColumns); }

  MhcPreInputs<PerToken> in;
  MhcPreBackwardInputs<PerToken> back;
  MhcPreInputs<PerToken> grads;
  Index tokens = 0;
  Index width = 0;
  Gates gates;
  cpu::Factor plain;
  Mixer dotter;
  Mixer finisher;
  Index finishing_inputs = 0;  ///< x, grad_h_in and any grad_x_post.

  Index chunk_tokens = 0;
  Index token_workers = 0;
  Index column_workers = 0;

  // Places in the workspace.
  Index grad_mix = 0;  ///< [token][F]
  Index summands = 0;  ///< [token][F + 3]: each token's share of the gradients of bias and alpha.
  Index weights = 0;   ///< [stream][token][finishing input]
  Index totals = 0;    ///< [F + 3] of f64.
  Index worker_memory = 0;
  Index worker_bytes = 0;

  // Places in a worker's memory.
  Index lane_values = 0;
  Index lane_gradients = 0;
  Index lane_mix = 0;
  Index lane_steps = 0;
  Index block_pitch = 0;
  Index wide_x = 0;
  Index through_phi = 0;  ///< What reaches x through the projection.
  Index block_phi = 0;
  Index block_grad_phi = 0;
  Index block_gamma = 0;  ///< Two rows: gamma, and its gradient.

  std::size_t workspace_bytes = 0;
};

/// What the stages of one chunk share.
struct BackwardChunk {
  const PreBackwardPlan& plan;
  const MhcPreInputs<Source>& in;
  const MhcPreBackwardInputs<Source>& back;
  const MhcPreInputs<Sink>& grads;
  std::byte* workspace;
  cpu::Range tokens;

  std::byte* memory(Index worker) const {
    return workspace + plan.worker_memory + worker * plan.worker_bytes;
  }
  float* row(Index place, Index floats_per_token, Index token) const {
    return reinterpret_cast<float*>(workspace + place) + (token - tokens.begin) * floats_per_token;
  }
  float* grad_mix(Index token) const { return row(plan.grad_mix, plan.gates.projections, token); }
  float* summands(Index token) const {
    return row(plan.summands, plan.gates.projections + 3, token);
  }
  float* weights(Index stream, Index token) const {
    return row(plan.weights, plan.finishing_inputs, token + stream * plan.chunk_tokens);
  }
};

/// Takes up to a vector of tokens.
void differentiate_gates(const BackwardChunk& chunk, Index worker, cpu::Range tokens);
void differentiate_block(const BackwardChunk& chunk, Index worker, Index block);

void run_cpu(const PreBackwardPlan& plan, const Launch& launch);

}  // namespace foothill::mhc
