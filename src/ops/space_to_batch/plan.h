#pragma once

#include <array>

#include "core/plan.h"
#include "cpu/copy.h"
#include "cpu/machine.h"

namespace foothill {

/// One axis, as both tensors see it. Position s of the space side is position o of block offset k
/// on the batch side, where s = o * block + k - before. The batch axis and those after the spatial
/// ones have a block of 1. Strides are in bytes.
struct BlockAxis {
  Index space_length = 1;
  Index batch_length = 1;
  Index block = 1;
  Index before = 0;
  Index space_stride = 0;
  Index batch_stride = 0;
  Index offset_stride = 0;  ///< On the batch side, from one block offset to the next.

  /// Between positions of one block offset. One that is never taken may be too long to work out.
  Index space_step() const { return space_length > block ? block * space_stride : 0; }
  bool plain() const { return block == 1 && before == 0 && space_length == batch_length; }
};

struct SpaceBatchProblem {
  bool to_batch = true;
  /// In the output's memory order. There are at least two: rows, then columns.
  std::array<BlockAxis, kMaxRank> axes;
  int rank = 0;
  Index unit = 0;  ///< Bytes that lie together in both tensors.

  Index written_length(const BlockAxis& axis) const {
    return to_batch ? axis.batch_length : axis.space_length;
  }
  Index written_stride(const BlockAxis& axis) const {
    return to_batch ? axis.batch_stride : axis.space_stride;
  }
  Index read_stride(const BlockAxis& axis) const {
    return to_batch ? axis.space_stride : axis.batch_stride;
  }
  const BlockAxis& rows() const { return axes[rank - 2]; }
  const BlockAxis& columns() const { return axes[rank - 1]; }
};

struct SpaceBatchPlan : SpaceBatchProblem {
  Index source_end = 0;  ///< One past the last byte of the input, counted from its address.
  cpu::Schedule schedule;
};

cuda::Job plan_blocks_cuda(const SpaceBatchProblem& problem);

void run_cpu(const SpaceBatchPlan& plan, const Launch& launch);

}  // namespace foothill
