#pragma once

#include <string_view>

#include "acl/descriptors/first_phase.h"

namespace foothill::aclnn {

/// Says once, on stderr, that the chosen chip would refuse a call that works here.
void warn_of_chip_limits(std::string_view entry, const Layouts& tensors, std::int64_t iterations);

}  // namespace foothill::aclnn
