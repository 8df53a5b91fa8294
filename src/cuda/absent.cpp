// In place of the rest of this folder, in a build without the CUDA toolkit.

#include "core/gpu.h"

namespace foothill::cuda {
namespace {

[[noreturn]] void refuse() {
  throw Failure(
      "a GPU was asked for, but this build of Foothill has no CUDA back end: build it with the "
      "CUDA toolkit's nvcc on the PATH");
}

}  // namespace

int toolkit_release() { return 0; }
int device_count() { return 0; }
void require_device() { refuse(); }
int current_device() { refuse(); }
void* enter_device(int /*device*/) { refuse(); }
void restore_context(void* /*context*/) noexcept {}
bool can_reach(const void* /*address*/) { return false; }
std::byte* allocate(std::size_t /*bytes*/) { refuse(); }
void release(std::byte* /*memory*/, Stream /*stream*/) noexcept {}

}  // namespace foothill::cuda
