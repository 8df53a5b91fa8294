#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "foothill/export.h"

namespace foothill {

/// Scratch memory for Plan::run. Any other memory of the right size will do as well.
class FOOTHILL_API Workspace {
 public:
  explicit Workspace(std::size_t bytes);

  operator std::span<std::byte>() const { return {memory_.get(), bytes_}; }

 private:
  std::unique_ptr<std::byte[]> memory_;
  std::size_t bytes_;
};

/// Call it on new memory that is about to be written. A page fault every 4 KiB costs ten times what
/// the writing does, so this asks for huge pages if the block is too large for malloc to have kept.
FOOTHILL_API void prefer_huge_pages(void* data, std::size_t bytes);

}  // namespace foothill
