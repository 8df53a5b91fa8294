#pragma once

#include <cstdint>

#include "ascendc/host/types.h"
#include "ascendc/where.h"

namespace foothill::kit {

enum class Level : std::uint8_t { detail, warning, error };

/// An error becomes part of the message of the call that fails. Detail needs FOOTHILL_LOG.
FOOTHILL_API __attribute__((format(printf, 3, 4))) void log(Level level, Where where,
                                                            const char* format = " ", ...);

}  // namespace foothill::kit

// A message starts with its file and line, so `who` is not even evaluated: its context may be null.
#define FOOTHILL_LOG(level, who, ...)                                                  \
  (static_cast<void>(false && (static_cast<void>(who), true)),                         \
   ::foothill::kit::log(::foothill::kit::Level::level, ::foothill::kit::Where::here(), \
                        ##__VA_ARGS__))
#define OP_LOGE(...) FOOTHILL_LOG(error, __VA_ARGS__)
#define OP_LOGW(...) FOOTHILL_LOG(warning, __VA_ARGS__)
#define OP_LOGI(...) FOOTHILL_LOG(detail, __VA_ARGS__)
#define OP_LOGD(...) FOOTHILL_LOG(detail, __VA_ARGS__)

#define OP_CHECK_IF(condition, log, ...) \
  do {                                   \
    if (condition) {                     \
      log;                               \
      __VA_ARGS__;                       \
    }                                    \
  } while (false)

#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer)                          \
  OP_CHECK_IF((pointer) == nullptr, OP_LOGE(context, "%s is null", #pointer), \
              return ::ge::GRAPH_FAILED)
