#pragma once

// Runs a kernel from a test, with tiling data filled in by hand.

#include <cstddef>
#include <cstdint>

#include "ascendc/kernel/launch.h"
#include "kernel_operator.h"

enum class KernelMode : std::uint8_t { MIX_MODE, AIC_MODE, AIV_MODE };

namespace AscendC {

inline void* GmAlloc(std::size_t bytes) { return foothill::kit::allocate_global(bytes); }
inline void GmFree(void* memory) { foothill::kit::free_global(memory); }

/// Every core is a vector core.
inline void SetKernelMode(KernelMode /*mode*/) {}

}  // namespace AscendC

#define ICPU_SET_TILING_KEY(key) ::foothill::kit::set_test_tiling_key(key)

/// Returns when all cores have finished. A failed check throws foothill::kit::Fault.
#define ICPU_RUN_KF(kernel, cores, ...) \
  ::foothill::kit::run_from_test(cores, [&] { kernel(__VA_ARGS__); })
