#include "core/gpu.h"

namespace foothill::cuda {
namespace {

thread_local Settings innermost;

}  // namespace

bool is_built() { return kBuilt; }

const Settings& settings() { return innermost; }

Scope::Scope(const Settings& settings) : outer_(innermost) {
  if (settings.device != Settings::kCurrentDevice) {
    if (const int device = current_device(); device != settings.device) {
      set_current_device(settings.device);
      outer_device_ = device;
    }
  }
  innermost = settings;
}

Scope::~Scope() {
  innermost = outer_;
  if (outer_device_ != Settings::kCurrentDevice) restore_device(outer_device_);
}

}  // namespace foothill::cuda
