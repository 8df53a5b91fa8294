#pragma once

#include <cstdint>
#include <vector>

#include "foothill/plan.h"

namespace foothill {

/// How the spatial axes of a tensor [batch, spatial..., rest...] are cut into blocks.
struct Blocks {
  /// One length per spatial axis.
  std::vector<std::int64_t> shape;
  /// The paddings or crops: before and after the first spatial axis, then the second, and so on.
  std::vector<std::int64_t> margins;
};

FOOTHILL_API TensorSpec infer_space_to_batch(const TensorSpec& x, const Blocks& blocks);
FOOTHILL_API Plan plan_space_to_batch(const Layout& x, const Layout& out, const Blocks& blocks);

/// Pads with zeros, then moves each position within a block to a batch of its own.
inline void space_to_batch(const ConstTensor& x, const Tensor& out, const Blocks& blocks) {
  plan_space_to_batch(x, out, blocks).run({x.data}, {out.data});
}

FOOTHILL_API TensorSpec infer_batch_to_space(const TensorSpec& x, const Blocks& blocks);
FOOTHILL_API Plan plan_batch_to_space(const Layout& x, const Layout& out, const Blocks& blocks);

/// The inverse of space_to_batch, and its gradient: interleaves the batches, then crops.
inline void batch_to_space(const ConstTensor& x, const Tensor& out, const Blocks& blocks) {
  plan_batch_to_space(x, out, blocks).run({x.data}, {out.data});
}

}  // namespace foothill
