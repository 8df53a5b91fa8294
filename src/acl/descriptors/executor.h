#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "acl/descriptors/descriptors.h"
#include "foothill/plan.h"

namespace foothill::acl {

/// One tensor of a plan, and where the program's memory for it lies.
struct Binding {
  std::string_view
      argument;  ///< Empty for a tensor of the plan that the entry has no parameter for.
  /// Null if the tensor was left out. It is only compared, so the program may destroy it.
  const aclTensor* descriptor = nullptr;
  void* data = nullptr;
  std::int64_t offset_bytes = 0;
};

/// A plan and its addresses.
struct FOOTHILL_API Executor : Object {
  static const HandleType kType;
  static constexpr std::size_t kMaxTensors = 8;

  using Bindings = std::array<Binding, kMaxTensors>;

  Executor(std::string_view entry_name, const Plan& made, const Bindings& tensors)
      : entry(entry_name), plan(made), bindings(tensors) {}

  /// Throws if the plan would refuse the addresses. One that is still null puts off the check.
  void check_addresses() const;

  std::string_view entry;  ///< The name of the second phase that may launch it.
  Plan plan;
  Bindings bindings;  ///< The plan's inputs, then its outputs.
  std::size_t input_count = 0;
  std::size_t count = 0;
  bool repeatable = false;
};

/// The second phase of every operator.
FOOTHILL_API aclnnStatus launch(const char* entry, void* workspace, std::uint64_t workspace_size,
                                aclOpExecutor* executor, aclrtStream stream) noexcept;

}  // namespace foothill::acl
