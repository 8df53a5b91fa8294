#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "host/kernel_plan.h"
#include "host/tiling_keys.h"

namespace foothill::kit {

/// Gives the context a CompileInfo from TilingParse, unless it has one, and runs the tiling.
ge::graphStatus run_tiling(const Callbacks& callbacks, Node& node, gert::TilingContext& context);

/// A project's host functions and kernels.
class Project final : public Operator {
 public:
  Project(const Registry& registry, const KeyTemplate& keys, std::vector<FindKernel> kernels)
      : schema_(read_schema(registry)),
        entry_("aclnn" + schema_.type),
        keys_(keys),
        kernels_(std::move(kernels)) {}

  const Schema& schema() const override { return schema_; }
  std::string_view entry() const { return entry_; }
  std::vector<TensorSpec> infer(const Arguments& arguments) const override;
  Plan plan(const Arguments& arguments) const override { return plan_as<KernelPlan>(arguments); }

  template <class KindOfKernelPlan>
  Plan plan_as(const Arguments& arguments) const {
    const TypedCall call(schema_, arguments);
    Operands operands = operands_of(schema_, call);
    warn_if_inference_differs(call);
    Tiling tiling = operands.writes_nothing() ? Tiling() : tile(call);
    return Plan(std::make_shared<const KindOfKernelPlan>(std::move(operands), schema_, call,
                                                         std::move(tiling)));
  }

 private:
  std::vector<TensorSpec> infer(const TypedCall& call) const;
  void warn_if_inference_differs(const TypedCall& call) const;
  Tiling tile(const TypedCall& call) const;

  Schema schema_;
  std::string entry_;
  const KeyTemplate& keys_;
  std::vector<FindKernel> kernels_;  // For each column.
};

}  // namespace foothill::kit
