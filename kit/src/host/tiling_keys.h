#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "ascendc/host/tiling_keys.h"

namespace foothill::kit {

/// Each key that the template allows, with its parameters' values. Throws if the groups disagree
/// with the declaration.
std::map<std::uint64_t, std::vector<std::uint64_t>> allowed_keys(const KeyTemplate& declared);

}  // namespace foothill::kit
