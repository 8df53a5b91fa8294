#include "core/plan.h"

namespace foothill {

std::size_t Plan::workspace_bytes() const { return impl_->workspace_bytes(); }

Extent Plan::extent(std::size_t operand) const { return impl_->operands().extent(operand); }

void Plan::check(Inputs inputs, Outputs outputs) const { impl_->operands().check(inputs, outputs); }

void Plan::run(Inputs inputs, Outputs outputs, std::span<std::byte> workspace) const {
  check(inputs, outputs);
  if (const std::size_t needed = workspace_bytes(); needed > 0)
    impl_->operands().check_workspace(inputs, outputs, workspace, needed);
  if (!impl_->operands().writes_nothing()) impl_->run({inputs, outputs, workspace});
}

}  // namespace foothill
