#pragma once

#include <array>
#include <functional>

#include "ascendc/kernel/vectors.h"
#include "kernel/running_core.h"

namespace foothill::kit {

/// In bytes, by the operand's strides.
Index offset_of(const Operand& operand, Index repeat, Index lane);

/// Elements that lie together in every operand.
struct Run {
  std::array<Index, 3> offsets{};  ///< In bytes: of dst, a and b.
  Index count = 0;
  Index repeat = 0;  ///< Of the first element, as is the next.
  Index lane = 0;
};

/// The elements of a vector call, in either form, and the checks that both forms share.
class Lanes {
 public:
  /// An operand with no dtype takes no part.
  Lanes(RunningCore& core, const Call& call, const Operands& operands, const Span& span);

  Index per_repeat() const { return per_repeat_; }
  Index repeats() const { return repeats_; }

  /// With `by_repeat`, no run passes the end of one.
  void for_each_run(const std::function<void(const Run&)>& visit, bool by_repeat = false) const;

  /// Of a source: 1 or 2.
  Piece read(const Run& run, int operand) const;
  Piece write(const Run& run) const;

  /// The destination must be exactly a source or apart from it, or with `apart` only the latter.
  void check_overlap(bool apart) const;

 private:
  bool has_lane(Index lane) const { return (mask_[lane / 64] >> lane % 64 & 1) != 0; }
  Range bytes(const Run& run, int operand) const;
  void take_mask(const Mask& mask);

  RunningCore& core_;
  const Call& call_;
  std::array<Operand, 3> operands_;
  Index per_repeat_ = 0;
  Index repeats_ = 0;
  Index total_ = 0;  // Lanes of all repeats, masked or not.
  std::array<std::uint64_t, 4> mask_{};
  bool is_contiguous_ = false;
};

}  // namespace foothill::kit
