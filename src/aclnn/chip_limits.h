#pragma once

#include <string_view>

#include "aclnn/adapter.h"

namespace foothill::aclnn {

/// Says once, on stderr, that the chosen chip would refuse a call that works here. Needs the Lock.
void warn_of_chip_limits(std::string_view entry, const Layouts& tensors);

}  // namespace foothill::aclnn
