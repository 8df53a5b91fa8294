#pragma once

#include "ascendc/host/registry.h"
#include "ascendc/host/tiling_data.h"
#include "ascendc/host/tiling_keys.h"

namespace foothill::kit {

/// What a project's host code has registered.
struct Declarations {
  const Registry& registry;
  const KeyTemplate& keys;
  const TilingStructs& tiling;
};

/// The main function of a project's generator. Its arguments are the project's folder, the
/// operator's name in snake case, a folder for the sources, and one for the aclnn header. A file
/// that would not change is left alone.
FOOTHILL_API int generate(const Declarations& declared, int count, const char* const* arguments);

}  // namespace foothill::kit
