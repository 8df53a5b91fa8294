#pragma once

#include "core/workspace_layout.h"
#include "ops/mhc/cuda_tokens.cuh"

namespace foothill::mhc {

/// mhc_pre's product, in parts of the long axis. Where they are cut depends only on the widths, so
/// a token's sums have the same bits in any batch, and a single token still fills the GPU.
struct Projection {
  /// A token's row of a part holds its sum of squares, a gap, and then its projections.
  static constexpr int kFirstProjection = 2;

  Projection() = default;
  Projection(WorkspaceLayout& workspace, const PreSizes& sizes);

  void run(const MhcPreInputs<Source>& in, std::byte* workspace) const;

  Index tokens = 0;
  Index parts = 0;
  Index pitch = 0;  ///< In floats.
  Index place = 0;  ///< Of [parts][tokens][pitch] in the workspace.
  Index row_tiles = 0;
  Index stream_segments = 0;
  Index part_segments = 0;
};

}  // namespace foothill::mhc
