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
  explicit Impl(Operands operands) : operands_(std::move(operands)) {}
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;
  virtual ~Impl() = default;

  virtual std::size_t workspace_bytes() const = 0;
  virtual void run(const Launch& launch) const = 0;

  const Operands& operands() const { return operands_; }

 private:
  Operands operands_;
};

template <class FamilyPlan>
concept NeedsWorkspace = requires(FamilyPlan plan) { plan.workspace_bytes; };

/// Wraps a family's own plan: a plain struct with an overload `run_cpu(plan, launch)`, and a field
/// `workspace_bytes` if it needs any. `make` returns it, and is not called when every output is
/// empty.
template <class Make>
Plan make_plan(Operands operands, const Make& make) {
  using FamilyPlan = decltype(make());
  class Wrapped final : public Plan::Impl {
   public:
    Wrapped(Operands checked, const Make& maker)
        : Impl(std::move(checked)),
          plan_(this->operands().writes_nothing() ? FamilyPlan{} : maker()) {}

    std::size_t workspace_bytes() const override {
      if constexpr (NeedsWorkspace<FamilyPlan>) return plan_.workspace_bytes;
      return 0;
    }
    void run(const Launch& launch) const override { run_cpu(plan_, launch); }

   private:
    FamilyPlan plan_;
  };
  return Plan(std::make_shared<const Wrapped>(std::move(operands), make));
}

}  // namespace foothill
