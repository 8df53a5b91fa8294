#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "ascendc/generated/kernel.h"
#include "core/plan.h"
#include "host/call.h"

namespace foothill::kit {

/// What a project's tiling chose.
struct Tiling {
  Kernel kernel = nullptr;
  std::int64_t cores = 0;
  std::uint64_t key = 0;
  std::vector<std::byte> data{};
  std::size_t workspace_bytes = 0;
};

/// Checks a call's memory, with the rules of the built-in operators.
Operands operands_of(const Schema& schema, const TypedCall& call);

/// A kernel sees only dense tensors, so the others pass through the workspace, after its own part.
class KernelPlan : public Plan::Impl {
 public:
  KernelPlan(Operands checked, const Schema& schema, const TypedCall& call, Tiling tiling);

  std::size_t workspace_bytes() const override { return tiling_.workspace_bytes + staging_bytes_; }
  void run(const Launch& launch) const override;

 private:
  static constexpr Index kNotStaged = -1;

  const Schema& schema_;
  std::vector<Slot> slots_;
  std::vector<Index> stages_;  // Offsets, for each slot.
  std::size_t staging_bytes_;
  Tiling tiling_;
};

}  // namespace foothill::kit
