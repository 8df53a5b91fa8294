#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <span>
#include <utility>

#include "foothill/tensor.h"

namespace foothill {

/// A checked call that lacks only its addresses. It is immutable and cheap to copy, and any number
/// of threads may run it at once.
///
/// Addresses go in the order of the plan function's tensors, with null for one that was left out.
class FOOTHILL_API Plan {
 public:
  class Impl;
  using Inputs = std::span<const void* const>;
  using Outputs = std::span<void* const>;

  explicit Plan(std::shared_ptr<const Impl> impl) : impl_(std::move(impl)) {}

  // Moving copies, so that no Plan is ever empty.
  Plan(const Plan&) = default;
  Plan& operator=(const Plan&) = default;

  /// That of its tensors.
  Device device() const;

  /// The scratch memory that run() needs, on that device.
  std::size_t workspace_bytes() const;

  /// The bytes that a tensor touches, numbering the inputs and then the outputs from 0.
  Extent extent(std::size_t operand) const;

  /// Throws if an address is null, misaligned or shared where it may not be. It reads no tensor.
  void check(Inputs inputs, Outputs outputs) const;

  /// Checks the addresses and runs. It allocates nothing. On a GPU it only queues the work, on the
  /// stream of this thread's cuda::Scope.
  void run(Inputs inputs, Outputs outputs, std::span<std::byte> workspace = {}) const;
  void run(std::initializer_list<const void*> inputs, std::initializer_list<void*> outputs,
           std::span<std::byte> workspace = {}) const {
    run(Inputs(inputs), Outputs(outputs), workspace);
  }

 private:
  std::shared_ptr<const Impl> impl_;
};

}  // namespace foothill
