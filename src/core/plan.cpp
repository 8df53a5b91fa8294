#include "core/plan.h"

namespace foothill {

Device Plan::device() const { return impl_->operands().device(); }

std::size_t Plan::workspace_bytes() const { return impl_->workspace_bytes(); }

Extent Plan::extent(std::size_t operand) const { return impl_->operands().extent(operand); }

void Plan::check(Inputs inputs, Outputs outputs) const { impl_->operands().check(inputs, outputs); }

void Plan::run(Inputs inputs, Outputs outputs, std::span<std::byte> workspace) const {
  check(inputs, outputs);
  if (const std::size_t needed = workspace_bytes(); needed > 0)
    impl_->operands().check_workspace(inputs, outputs, workspace, needed);
  if (!impl_->operands().writes_nothing()) impl_->run({inputs, outputs, workspace});
}

Plan make_cuda_plan(Operands operands, const std::function<cuda::Job()>& make) {
  class Queued final : public Plan::Impl {
   public:
    Queued(Operands checked, cuda::Job job) : Impl(std::move(checked)), job_(std::move(job)) {}

    std::size_t workspace_bytes() const override { return job_.workspace_bytes; }
    void run(const Launch& launch) const override {
      const int device = cuda::current_device();
      if (device != device_) {
        operands().contract().refuse(
            "the current GPU is {}, but must be {}, for which the plan was made", device, device_);
      }
      operands().check_reachable(launch.inputs, launch.outputs,
                                 job_.workspace_bytes > 0 ? launch.workspace.data() : nullptr);
      job_.run(launch);
    }

   private:
    cuda::Job job_;
    int device_ = cuda::current_device();
  };
  cuda::require_device();
  cuda::Job job = operands.writes_nothing() ? cuda::Job{} : make();
  return Plan(std::make_shared<const Queued>(std::move(operands), std::move(job)));
}

}  // namespace foothill
