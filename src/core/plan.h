#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <utility>

#include "core/gpu.h"
#include "core/launch.h"
#include "core/operands.h"
#include "foothill/plan.h"

namespace foothill {

class FOOTHILL_API Plan::Impl {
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

/// Tags that choose between the two back ends' overloads.
struct OnCpu {};
struct OnCuda {};

Plan make_cuda_plan(Operands operands, const std::function<cuda::Job()>& make);

/// Wraps a family's own plan for the tensors' device. `make` returns a plain struct with an
/// overload `run_cpu(plan, launch)`, and a field `workspace_bytes` if it needs any. `make_cuda`
/// returns a cuda::Job, and may name functions that only a CUDA build defines. Neither is called
/// when every output is empty.
template <class Make, class MakeCuda>
Plan make_plan(Operands operands, const Make& make, [[maybe_unused]] const MakeCuda& make_cuda) {
  if (operands.device() == Device::cuda) {
    if constexpr (cuda::kBuilt) return make_cuda_plan(std::move(operands), std::cref(make_cuda));
    cuda::require_device();
  }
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

/// The same, from one function that takes either tag.
template <class Make>
Plan make_plan(Operands operands, const Make& make) {
  return make_plan(
      std::move(operands), [&] { return make(OnCpu()); }, [&] { return make(OnCuda()); });
}

}  // namespace foothill
