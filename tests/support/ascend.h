#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "acl/acl.h"
#include "aclnn/acl_meta.h"
#include "aclnn/opdev/op_errno.h"
#include "foothill/tensor.h"

// Owning wrappers for the acl calls that tests make.

namespace foothill::testing {

/// Throws with the runtime's message.
void require_success(int status);

/// Gives this thread a device, once.
void use_device();

std::shared_ptr<std::byte> device_memory(std::size_t bytes);

/// Null for a tensor that is left out.
std::shared_ptr<aclTensor> describe(const Tensor& tensor);
std::shared_ptr<aclScalar> describe(double scalar);
std::shared_ptr<aclIntArray> describe(const std::vector<std::int64_t>& values);

/// A list owns its members, so it gets copies of these.
std::shared_ptr<aclTensorList> list_of(std::span<aclTensor* const> tensors);

using SecondPhase = aclnnStatus (*)(void*, std::uint64_t, aclOpExecutor*, aclrtStream);

/// The two phases of an operator. The first takes the tensors of its plan, in order.
struct AclnnEntry {
  std::function<aclnnStatus(aclTensor* const*, std::uint64_t*, aclOpExecutor**)> first;
  SecondPhase second = nullptr;
  aclrtStream stream = nullptr;
  /// Kept from call to call, so that a benchmark does not time its page faults.
  mutable std::shared_ptr<std::byte> workspace{};
  mutable std::uint64_t workspace_bytes = 0;

  /// Both phases.
  aclnnStatus operator()(aclTensor* const* tensors) const {
    std::uint64_t workspace_size = 0;
    aclOpExecutor* executor = nullptr;
    const aclnnStatus status = first(tensors, &workspace_size, &executor);
    if (status != ACLNN_SUCCESS) return status;
    if (workspace_size != std::exchange(workspace_bytes, workspace_size))
      workspace = workspace_size > 0 ? device_memory(workspace_size) : nullptr;
    return second(workspace.get(), workspace_size, executor, stream);
  }
};

}  // namespace foothill::testing
