#pragma once

#include <cstddef>
#include <functional>

#include "core/launch.h"
#include "foothill/cuda.h"

// What the core needs of a GPU. src/cuda/device.cu supplies it, or else src/cuda/absent.cpp.

namespace foothill::cuda {

inline constexpr bool kBuilt = FOOTHILL_HAS_CUDA;

/// An operator's plan for a GPU.
struct Job {
  std::function<void(const Launch&)> run;
  std::size_t workspace_bytes = 0;
};

/// Those of this thread's innermost Scope.
const Settings& settings();

int current_device();

/// Gives the thread's context before. Going back to that, which may be none, takes no memory on a
/// GPU that the program never uses.
void* enter_device(int device);
void restore_context(void* context) noexcept;

/// Whether a kernel on the current device may use the address.
bool can_reach(const void* address);

/// In the order of this thread's stream.
std::byte* allocate(std::size_t bytes);
void release(std::byte* memory, Stream stream) noexcept;

}  // namespace foothill::cuda
