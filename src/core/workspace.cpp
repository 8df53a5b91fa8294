#include "foothill/workspace.h"

#include <sys/mman.h>

#include "core/gpu.h"

namespace foothill {

Workspace::Workspace(std::size_t bytes, Device device)
    : memory_(nullptr, {device, nullptr}), bytes_(bytes) {
  if (bytes == 0) return;
  if (device == Device::cuda) {
    memory_.get_deleter().stream = cuda::settings().stream;
    memory_.reset(cuda::allocate(bytes));
  } else {
    memory_.reset(new std::byte[bytes]);
    prefer_huge_pages(memory_.get(), bytes);
  }
}

void Workspace::Release::operator()(std::byte* memory) const {
  if (device == Device::cuda) return cuda::release(memory, stream);
  delete[] memory;
}

void prefer_huge_pages(void* data, std::size_t bytes) {
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  constexpr std::size_t kAlwaysFreshBytes = std::size_t{32} << 20;  // glibc maps these anew.
  if (bytes >= kAlwaysFreshBytes && std::align(kHugePage, kHugePage, data, bytes) != nullptr) {
    madvise(data, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
}

}  // namespace foothill
