#include "support/gpu.h"

#include <cstdlib>

#include "foothill/foothill.h"

#if FOOTHILL_HAS_CUDA
#include "cuda/runtime.h"
#endif

namespace foothill::testing {

std::vector<std::string_view> all_targets() {
  std::vector<std::string_view> targets = cpu::simd_targets();
  if (cuda::device_count() > 0) targets.push_back(kGpuTarget);
  return targets;
}

Device& test_device() {
  static const char* const chosen =
      std::getenv("FOOTHILL_DEVICE");  // NOLINT(concurrency-mt-unsafe)
  static Device device = chosen != nullptr && chosen == kGpuTarget ? Device::cuda : Device::cpu;
  return device;
}

#if FOOTHILL_HAS_CUDA

std::shared_ptr<std::byte> gpu_memory(std::size_t bytes) {
  void* memory = nullptr;
  cuda::check(cudaMalloc(&memory, bytes), "cudaMalloc");
  cuda::check(cudaMemsetAsync(memory, 0xFF, bytes, nullptr), "cudaMemsetAsync");
  cuda::check(cudaStreamSynchronize(nullptr), "cudaStreamSynchronize");
  return {static_cast<std::byte*>(memory), cudaFree};
}

void gpu_copy(void* to, const void* from, std::size_t bytes) {
  cuda::check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
  cuda::check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, nullptr), "cudaMemcpyAsync");
  cuda::check(cudaStreamSynchronize(nullptr), "cudaStreamSynchronize");
}

#else

std::shared_ptr<std::byte> gpu_memory(std::size_t /*bytes*/) {
  cuda::require_device();
  return nullptr;
}

void gpu_copy(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) { cuda::require_device(); }

#endif

}  // namespace foothill::testing
