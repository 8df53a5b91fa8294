#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "foothill/export.h"

/// Process-wide settings of the CPU back end.
namespace foothill::cpu {

/// The threads that a large call from this thread would use.
FOOTHILL_API int num_threads();

/// Zero, the default, follows OpenMP.
FOOTHILL_API void set_num_threads(int count);

/// The instruction sets that both this build and this CPU have, best first.
FOOTHILL_API std::vector<std::string_view> simd_targets();

FOOTHILL_API std::string_view simd_target();

/// Takes a name from simd_targets(). No operator may be running.
FOOTHILL_API void set_simd_target(std::string_view target);

/// A call that touches more bytes than this writes its outputs past the cache.
FOOTHILL_API std::int64_t streaming_threshold();

/// Applies to plans made afterwards. The default is 3/4 of the last-level cache, at most 24 MiB.
FOOTHILL_API void set_streaming_threshold(std::int64_t bytes);

}  // namespace foothill::cpu
