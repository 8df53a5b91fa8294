#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <string_view>

#include "acl/acl_base.h"
#include "foothill/export.h"

namespace foothill::acl {

/// A call's status and message, on their way to the C boundary.
class FOOTHILL_API Failure : public std::runtime_error {
 public:
  template <class... Args>
  Failure(int status, fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::vformat(format, fmt::make_format_args(args...))), status_(status) {}

  int status() const { return status_; }

 private:
  int status_;
};

/// Stores the exception being handled for aclGetRecentErrMsg, and returns its status.
FOOTHILL_API int report_current_exception(const char* call) noexcept;

/// Runs the body of a C entry point.
template <class Body>
int guarded(const char* call, const Body& body) noexcept {
  try {
    body();
    return ACL_SUCCESS;
  } catch (...) {
    return report_current_exception(call);
  }
}

/// What a pointer argument points to.
template <class T>
T& required(T* pointer, std::string_view argument, int status = ACL_ERROR_INVALID_PARAM) {
  if (pointer == nullptr) throw Failure(status, "{} is null, but is required", argument);
  return *pointer;
}

/// Prints this thread's latest message to stderr, and leaves it unread.
FOOTHILL_API void print_latest_failure() noexcept;

/// Prints a line to stderr.
FOOTHILL_API void warn(const std::string& message);

}  // namespace foothill::acl
