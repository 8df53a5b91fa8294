#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "foothill/cuda.h"
#include "foothill/plan.h"

namespace foothill {

/// Scratch memory for Plan::run. Any other memory of the right size will do as well.
class FOOTHILL_API Workspace {
 public:
  /// GPU memory is allocated and freed in the order of the stream of this thread's cuda::Scope.
  /// That stream must outlive it.
  explicit Workspace(std::size_t bytes, Device device = Device::cpu);
  explicit Workspace(const Plan& plan) : Workspace(plan.workspace_bytes(), plan.device()) {}

  operator std::span<std::byte>() const { return {memory_.get(), bytes_}; }

 private:
  struct FOOTHILL_API Release {
    Device device;
    cuda::Stream stream;

    void operator()(std::byte* memory) const;
  };

  std::unique_ptr<std::byte, Release> memory_;
  std::size_t bytes_;
};

/// Call it on new memory that is about to be written. A page fault every 4 KiB costs ten times what
/// the writing does, so this asks for huge pages if the block is too large for malloc to have kept.
FOOTHILL_API void prefer_huge_pages(void* data, std::size_t bytes);

}  // namespace foothill
