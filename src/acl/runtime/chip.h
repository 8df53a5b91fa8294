#pragma once

#include <cstdint>
#include <string>

#include "acl/runtime/backend.h"

namespace foothill::acl {

enum class Generation : std::uint8_t {
  oldest,  ///< The 310 series and the first 910.
  middle,  ///< 910B and 910_93.
  newest,  ///< 950.
};

/// The NPU that the environment asks us to stand in for.
struct Chip {
  std::string name;
  Generation generation;
  int device_count;
  const Backend& backend;
};

/// Reads the environment on first use, and throws if it is wrong.
FOOTHILL_API const Chip& chip();

/// What aclInit and aclnnInit check: the environment, and that any config file can be read.
FOOTHILL_API void check_setup(const char* config_path);

}  // namespace foothill::acl
