#pragma once

#include <cstddef>

#include "core/workspace_layout.h"
#include "ops/mhc/lane_kernels.h"
#include "ops/mhc/tokens.h"

namespace foothill::mhc {

/// The part of a plan that takes all tokens a vector at a time, with scratch memory.
struct LanePlan {
  LanePlan() = default;
  /// `operations` are those of one token.
  LanePlan(const Contract& op, Index token_count, Index scratch_floats, Index operations)
      : kernels(&lane_kernels()), tokens(token_count), scratch_bytes(4 * scratch_floats) {
    workers = cpu::workers_for(ceil_div(tokens, kernels->lanes), 0,
                               saturating_product(tokens, operations));
    WorkspaceLayout workspace(op);
    scratch_bytes = round_up(scratch_bytes, 2 * cpu::kLineBytes);
    workspace.add({workers, scratch_bytes});
    workspace_bytes = workspace.bytes();
  }

  /// Calls `visit(tokens, scratch)`.
  template <class Visit>
  void for_each_vector(const Launch& launch, const Visit& visit) const {
    const Index lanes = kernels->lanes;
    cpu::for_each_worker(workers, ceil_div(tokens, lanes), [&](Index worker, cpu::Range vectors) {
      std::byte* const own = WorkspaceLayout::start(launch.workspace) + worker * scratch_bytes;
      cpu::for_each_part({vectors.begin * lanes, std::min(vectors.end * lanes, tokens)}, lanes,
                         [&](cpu::Range some) { visit(some, reinterpret_cast<float*>(own)); });
    });
  }

  const LaneKernels* kernels = nullptr;
  Index tokens = 0;
  Index workers = 0;
  Index scratch_bytes = 0;
  std::size_t workspace_bytes = 0;
};

}  // namespace foothill::mhc
