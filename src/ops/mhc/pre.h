#pragma once

#include <optional>

#include "cpu/microkernel.h"
#include "ops/mhc/gates.h"
#include "ops/mhc/post.h"

namespace foothill::mhc {

/// Tokens go a tile at a time: any post, the projection, the gates, and then h_in. If there are few
/// they form one tile, whose stages the threads share. Otherwise each thread has tiles of its own.
struct PrePlan {
  /// Sums restart at each stream, and after this many of its columns. It is part of every result.
  static constexpr Index kBlockColumns = 1024;

  PrePlan() = default;
  PrePlan(const Contract& op, const PreSizes& sizes, const MhcPreInputs<Layout>& inputs,
          const MhcPreOutputs<Layout>& outputs, const MhcPreOptions& options,
          std::optional<PostPlan> preceding = {});

  Index blocks() const { return gates.n * ceil_div(width, kBlockColumns); }

  std::optional<PostPlan> post;  ///< Its result stands for x.
  MhcPreInputs<PerToken> in;
  MhcPreOutputs<PerToken> out;
  Index tokens = 0;
  Index width = 0;
  float norm_eps = 0;
  Gates gates;
  const cpu::Microkernels* products = nullptr;
  WidenKernel widen = nullptr;
  WidenKernel widen_staged = nullptr;
  Mixer collapser;

  Index tile_tokens = 0;
  Index workers = 0;
  Index projecting_tasks = 0;  ///< Within a tile, as is the next.
  Index mixing_tasks = 0;

  // Places in the workspace.
  Index dense_phi = 0;
  Index dense_gamma = 0;
  Index worker_memory = 0;
  Index worker_bytes = 0;

  // Places in a worker's memory.
  Index partials = 0;
  Index partials_pitch = 0;  ///< In floats. A token's projections, and at the end its squares.
  Index lane_values = 0;
  Index lane_matrix = 0;
  Index lane_steps = 0;
  Index weights = 0;

  std::size_t workspace_bytes = 0;
};

void run_cpu(const PrePlan& plan, const Launch& launch);

}  // namespace foothill::mhc
