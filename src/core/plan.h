#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>

#include "core/operands.h"
#include "foothill/plan.h"

namespace foothill {

/// The checked addresses of one run.
struct Launch {
  Plan::Inputs inputs;
  Plan::Outputs outputs;
  std::span<std::byte> workspace;

  const std::byte* input(std::size_t i) const { return static_cast<const std::byte*>(inputs[i]); }
  std::byte* output(std::size_t i) const { return static_cast<std::byte*>(outputs[i]); }
};

class Plan::Impl {
 public:
  Impl(Operands operands, std::size_t workspace_bytes)
      : operands_(std::move(operands)), workspace_bytes_(workspace_bytes) {}
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;
  virtual ~Impl() = default;

  virtual void run(const Launch& launch) const = 0;

  const Operands& operands() const { return operands_; }
  std::size_t workspace_bytes() const { return workspace_bytes_; }

 private:
  Operands operands_;
  std::size_t workspace_bytes_;
};

/// Wraps a family's own plan: a plain struct with an overload `run_cpu(plan, launch)`.
/// `make` returns that struct, and is not called when every output is empty.
template <class Make>
Plan make_plan(Operands operands, const Make& make, std::size_t workspace_bytes = 0) {
  using FamilyPlan = decltype(make());
  class Wrapped final : public Plan::Impl {
   public:
    Wrapped(Operands checked, std::size_t bytes, const Make& maker)
        : Impl(std::move(checked), bytes),
          plan_(this->operands().writes_nothing() ? FamilyPlan{} : maker()) {}

    void run(const Launch& launch) const override { run_cpu(plan_, launch); }

   private:
    FamilyPlan plan_;
  };
  return Plan(std::make_shared<const Wrapped>(std::move(operands), workspace_bytes, make));
}

}  // namespace foothill
