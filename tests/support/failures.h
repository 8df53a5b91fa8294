#pragma once

#include <initializer_list>

#include "support/harness.h"

namespace foothill::testing {

/// Whether a call gave this status, and left a message with all of these parts.
inline ::testing::AssertionResult fails(int status, int wanted,
                                        std::initializer_list<std::string_view> parts) {
  const std::string message = aclGetRecentErrMsg();
  if (status != wanted)
    return ::testing::AssertionFailure() << "status " << status << ": " << message;
  for (const std::string_view part : parts) {
    if (auto found = contains(message, part); !found) return found;
  }
  return ::testing::AssertionSuccess();
}

}  // namespace foothill::testing
