#pragma once

#include <cstddef>
#include <span>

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

}  // namespace foothill
