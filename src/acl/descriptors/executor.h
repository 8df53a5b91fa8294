#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "acl/descriptors/descriptors.h"
#include "foothill/plan.h"

namespace foothill::acl {

/// One tensor of a plan, and where the program's memory for it lies.
struct Binding {
  std::string_view
      argument;  ///< Empty for a tensor of the plan that the entry has no parameter for.
  /// Null if the tensor was left out. It is only compared, so the program may destroy it.
  const aclTensor* descriptor = nullptr;
  const aclTensorList* list = nullptr;  ///< That it is a member of. It too is only compared.
  void* data = nullptr;
  std::int64_t offset_bytes = 0;
  std::size_t position = 0;  ///< Sorts the bindings into the order of the entry's parameters.
};

/// A plan and its addresses.
struct FOOTHILL_API Executor : Object {
  static const HandleType kType;

  Executor(std::string_view entry_name, const Plan& made, std::vector<Binding> tensors,
           std::size_t inputs)
      : entry(entry_name), plan(made), bindings(std::move(tensors)), input_count(inputs) {}

  /// Throws if the plan would refuse the addresses. One that is still null puts off the check.
  void check_addresses() const;

  std::string_view entry;  ///< The name of the second phase that may launch it.
  Plan plan;
  std::vector<Binding> bindings;  ///< The plan's inputs, then its outputs.
  std::size_t input_count;
  bool repeatable = false;
};

/// The second phase of every operator.
FOOTHILL_API aclnnStatus launch(const char* entry, void* workspace, std::uint64_t workspace_size,
                                aclOpExecutor* executor, aclrtStream stream) noexcept;

}  // namespace foothill::acl
