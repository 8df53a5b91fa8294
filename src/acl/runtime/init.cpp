#include <atomic>

#include "acl/acl.h"
#include "acl/runtime/chip.h"
#include "acl/runtime/failure.h"

using namespace foothill::acl;

namespace {
std::atomic<bool> initialized = false;
}  // namespace

aclError aclInit(const char* configPath) {
  return guarded(__func__, [&] {
    check_setup(configPath);
    if (initialized.exchange(true))
      throw Failure(ACL_ERROR_REPEAT_INITIALIZE, "already initialised, which is harmless");
  });
}

aclError aclFinalize() {
  return guarded(__func__, [] {
    if (!initialized.exchange(false))
      throw Failure(ACL_ERROR_REPEAT_FINALIZE, "there is no aclInit to undo");
  });
}
