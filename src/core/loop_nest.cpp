#include "core/loop_nest.h"

#include <algorithm>

namespace foothill {

void LoopNest::push(const Loop& loop) {
  if (loop.length == 1) return;
  const auto carries_on = [&](Index outer, Index inner) { return outer == inner * loop.length; };
  if (depth_ > 0 && std::ranges::equal(loops_[depth_ - 1].strides, loop.strides, carries_on)) {
    loops_[depth_ - 1] = {loops_[depth_ - 1].length * loop.length, loop.strides};
  } else {
    loops_[depth_++] = loop;
  }
}

Loop LoopNest::take(int level) {
  if (depth_ == 0) return {};
  const Loop taken = loops_[level];
  std::move(loops_.begin() + level + 1, loops_.begin() + depth_, loops_.begin() + level);
  --depth_;
  return taken;
}

Index LoopNest::iterations() const {
  Index count = 1;
  for (int level = 0; level < depth_; ++level) count *= loops_[level].length;
  return count;
}

PerOperand LoopNest::offsets(Index iteration) const {
  PerOperand offsets{};
  for (int level = depth_ - 1; level >= 0; --level) {
    const Loop& loop = loops_[level];
    const Index position = iteration % loop.length;
    iteration /= loop.length;
    for (int i = 0; i < kMaxLoopOperands; ++i) offsets[i] += position * loop.strides[i];
  }
  return offsets;
}

}  // namespace foothill
