#include "core/gpu.h"

namespace foothill::cuda {
namespace {

thread_local Settings innermost;

}  // namespace

bool is_built() { return kBuilt; }

const Settings& settings() { return innermost; }

Scope::Scope(const Settings& settings) : outer_(innermost) {
  if (settings.device != Settings::kCurrentDevice && settings.device != current_device())
    outer_context_ = enter_device(settings.device);
  innermost = settings;
}

Scope::~Scope() {
  innermost = outer_;
  if (outer_context_) restore_context(*outer_context_);
}

}  // namespace foothill::cuda
