#pragma once

#include <array>
#include <limits>

#include "cuda/instructions.cuh"
#include "cuda/runtime.h"

#define FOOTHILL_DEVICE __device__ __forceinline__

/// Starts the declaration of a kernel. Takes its most threads and, optionally, the blocks that must
/// fit a multiprocessor.
#define FOOTHILL_KERNEL(...) __global__ void __launch_bounds__(__VA_ARGS__)

namespace foothill::cuda {

inline constexpr int kWarp = 32;
inline constexpr int kMaxThreads = 1024;

struct Grid {
  Index blocks = 1;
  int threads = kWarp;
  Index shared_bytes = 0;
  bool together = false;  ///< All blocks run at once, so that they may wait for each other.
};

/// Queues a kernel on this thread's stream. An empty grid does nothing.
template <class Arguments>
void launch(void (*kernel)(Arguments), const Grid& grid, const Arguments& arguments) {
  constexpr Index kDefaultSharedBytes = Index{48} << 10;
  if (grid.blocks == 0) return;
  if (grid.blocks > std::numeric_limits<int>::max())
    throw Failure("the call is too large for one launch");
  const Gpu& device = gpu();
  if (grid.shared_bytes > kDefaultSharedBytes) {
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               device.shared_bytes),
          "cudaFuncSetAttribute");
  }
  cudaLaunchAttribute attribute{};
  attribute.id = cudaLaunchAttributeCooperative;
  attribute.val.cooperative = 1;
  cudaLaunchConfig_t config{};
  config.gridDim.x = static_cast<unsigned>(grid.blocks);
  config.blockDim.x = static_cast<unsigned>(grid.threads);
  config.dynamicSmemBytes = static_cast<std::size_t>(grid.shared_bytes);
  config.stream = settings().stream;
  config.attrs = &attribute;
  config.numAttrs = grid.together ? 1 : 0;
  check(cudaLaunchKernelEx(&config, kernel, arguments), "cudaLaunchKernelEx");
}

/// The least whole number of warps for some work, and no more than `most` threads.
inline int threads_for(Index items, int most) {
  return static_cast<int>(std::clamp<Index>(round_up(items, kWarp), kWarp, most));
}

FOOTHILL_DEVICE int thread_number() { return static_cast<int>(threadIdx.x); }
FOOTHILL_DEVICE int thread_count() { return static_cast<int>(blockDim.x); }
FOOTHILL_DEVICE Index block_number() { return blockIdx.x; }
FOOTHILL_DEVICE Index block_count() { return gridDim.x; }
FOOTHILL_DEVICE Index grid_thread() { return block_number() * thread_count() + thread_number(); }

}  // namespace foothill::cuda
