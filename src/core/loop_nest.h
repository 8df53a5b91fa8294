#pragma once

#include <array>

#include "core/arithmetic.h"
#include "foothill/tensor.h"

namespace foothill {

inline constexpr int kMaxLoopOperands = 6;

/// One number, in elements, for each operand of a loop nest.
using PerOperand = std::array<Index, kMaxLoopOperands>;

struct Loop {
  Index length = 1;
  PerOperand strides{};
};

/// Nested loops that walk several strided tensors together, outermost first.
class LoopNest {
 public:
  /// Adds a loop inside the others. A loop of length 1 is dropped, and one that carries on the
  /// steps of the loop around it is merged with that.
  void push(const Loop& loop);

  /// Removes and returns a loop; one of length 1 if there are none.
  Loop take(int level);
  Loop take_innermost() { return take(depth_ - 1); }

  int depth() const { return depth_; }
  const Loop& operator[](int level) const { return loops_[level]; }

  Index iterations() const;

  /// Where each operand stands at an iteration, counting in row-major order.
  PerOperand offsets(Index iteration) const;

 private:
  std::array<Loop, kMaxRank> loops_;
  int depth_ = 0;
};

/// The stride of `layout` along an axis of the rank-`rank` shape that it is broadcast to.
inline Index broadcast_stride(const Layout& layout, int axis, int rank) {
  const int own_axis = axis - (rank - layout.shape.rank());
  return own_axis < 0 || layout.shape[own_axis] == 1 ? 0 : layout.strides[own_axis];
}

}  // namespace foothill
