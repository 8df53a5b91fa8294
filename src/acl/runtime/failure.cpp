#include "acl/runtime/failure.h"

#include <algorithm>
#include <cstdio>

#include "aclnn/opdev/op_errno.h"
#include "foothill/cuda.h"
#include "foothill/error.h"

namespace foothill::acl {
namespace {

// A program that never reads its messages must not grow without end.
constexpr std::size_t kMaxUnreadBytes = 16384;

thread_local std::string unread;

void store(const char* call, const char* message) noexcept {
  try {
    unread.insert(0, fmt::format("{}: {}{}", call, message, unread.empty() ? "" : "\n"));
    if (unread.size() > kMaxUnreadBytes)
      unread.resize(std::min(unread.rfind('\n', kMaxUnreadBytes), kMaxUnreadBytes));
  } catch (const std::bad_alloc&) {
    unread.clear();  // The status alone must tell.
  }
}

}  // namespace

int report_current_exception(const char* call) noexcept {
  try {
    throw;
  } catch (const Failure& failure) {
    store(call, failure.what());
    return failure.status();
  } catch (const Error& error) {
    store(call, error.what());
    return error.kind() == Error::Kind::missing ? ACLNN_ERR_PARAM_NULLPTR : ACLNN_ERR_PARAM_INVALID;
  } catch (const cuda::Failure& failure) {
    store(call, failure.what());
    return ACL_ERROR_RT_INTERNAL_ERROR;
  } catch (const std::bad_alloc&) {
    store(call, "the host is out of memory");
    return ACL_ERROR_BAD_ALLOC;
  } catch (const std::exception& error) {
    store(call, error.what());
    return ACL_ERROR_INTERNAL_ERROR;
  } catch (...) {
    store(call, "a custom operator threw something that is no std::exception");
    return ACL_ERROR_INTERNAL_ERROR;
  }
}

void print_latest_failure() noexcept {
  const auto length = static_cast<int>(std::min(unread.find('\n'), unread.size()));
  static_cast<void>(std::fprintf(stderr, "foothill: error: %.*s\n", length, unread.c_str()));
}

void warn(const std::string& message) {
  static_cast<void>(std::fprintf(stderr, "foothill: warning: %s\n", message.c_str()));
}

}  // namespace foothill::acl

const char* aclGetRecentErrMsg() {
  thread_local std::string read;
  read.swap(foothill::acl::unread);
  foothill::acl::unread.clear();
  return read.c_str();
}
