#include "foothill/workspace.h"

#include <sys/mman.h>

namespace foothill {

Workspace::Workspace(std::size_t bytes) : bytes_(bytes) {
  if (bytes == 0) return;
  memory_ = std::make_unique_for_overwrite<std::byte[]>(bytes);
  prefer_huge_pages(memory_.get(), bytes);
}

void prefer_huge_pages(void* data, std::size_t bytes) {
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  constexpr std::size_t kAlwaysFreshBytes = std::size_t{32} << 20;  // glibc maps these anew.
  if (bytes >= kAlwaysFreshBytes && std::align(kHugePage, kHugePage, data, bytes) != nullptr) {
    madvise(data, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
}

}  // namespace foothill
