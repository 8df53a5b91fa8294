#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <string_view>
#include <vector>

#include "core/contract.h"
#include "core/gpu.h"
#include "core/integers.h"

namespace foothill::cuda {

/// Throws a Failure that names the call.
inline void check(cudaError_t status, std::string_view call) {
  if (status != cudaSuccess)
    throw Failure(fmt::format("{} failed: {}", call, cudaGetErrorString(status)));
}

/// What plans need to know of the current device.
struct Gpu {
  int multiprocessors = 0;
  int shared_bytes = 0;  ///< The most that a block may have.
  int major = 0;         ///< Of its compute capability.
};

const Gpu& gpu();

/// The values that steer an operator, where the host can check them. If they are on the GPU, this
/// waits for the stream.
class HostIntegers {
 public:
  HostIntegers(const Contract& op, std::string_view name, const Integers& integers,
               const std::byte* address);

  /// Stands for the address.
  const std::byte* data() const { return data_; }

 private:
  std::vector<std::byte> copy_;
  const std::byte* data_;
};

void fill_zeros(void* address, Index bytes);

}  // namespace foothill::cuda
