#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>

#include "core/contract.h"

namespace foothill {

/// Deals out the parts of a workspace. Each starts a pair of cache lines, wherever the whole does.
class WorkspaceLayout {
 public:
  explicit WorkspaceLayout(const Contract& op) : op_(op) {}

  /// Gives the offset of a part whose size in bytes is the product of `factors`.
  Index add(std::initializer_list<Index> factors) {
    Index bytes = 1;
    for (const Index factor : factors) bytes = checked_multiply(bytes, factor).value_or(kMost);
    if (bytes >= kMost - end_) op_.refuse("these sizes need a workspace of over 2^56 bytes");
    const Index offset = end_;
    end_ += round_up(bytes, kAlignment);
    return offset;
  }

  /// The size of the parts so far.
  Index end() const { return end_; }

  /// What to ask the caller for.
  std::size_t bytes() const { return end_ == 0 ? 0 : static_cast<std::size_t>(end_ + kAlignment); }

  /// The address from which offsets count.
  static std::byte* start(std::span<std::byte> workspace) {
    return workspace.data() + -reinterpret_cast<std::uintptr_t>(workspace.data()) % kAlignment;
  }

 private:
  static constexpr Index kAlignment = 128;
  static constexpr Index kMost = Index{1} << 56;

  Contract op_;
  Index end_ = 0;
};

}  // namespace foothill
