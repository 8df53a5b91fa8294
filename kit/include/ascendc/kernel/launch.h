#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "ascendc/kernel/core.h"

namespace foothill::kit {

/// A kernel has broken a rule. The message starts with its file and line.
class FOOTHILL_API Fault : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Global memory that a kernel may use.
struct Region {
  std::byte* address;
  std::int64_t bytes;
  const char* name = "an allocation";
};

inline constexpr std::int64_t kMostCores = 65535;

struct KernelLaunch {
  std::int64_t cores = 1;
  std::uint64_t tiling_key = 0;
  std::vector<Region> regions;
  std::function<void()> entry;
  Where where = Where::here();
};

/// What one core did.
struct CoreUsage {
  std::int64_t peak_ub_bytes = 0;
  std::int64_t bytes_in = 0;
  std::int64_t bytes_out = 0;
  std::int64_t elements_out = 0;
};

struct LaunchReport {
  std::vector<CoreUsage> cores;
  std::vector<std::string> warnings;  ///< One for each line that earned any.
};

/// Runs the entry once for each core. Throws a Fault.
FOOTHILL_API LaunchReport run_kernel(const KernelLaunch& launch);

/// The cores used, their elements, their peak UB and the bytes copied.
FOOTHILL_API std::string describe(const LaunchReport& report);

/// Prints that to stderr, if FOOTHILL_PLAN is set.
void show_plan(const LaunchReport& report);

// For tikicpulib.h.
FOOTHILL_API void* allocate_global(std::size_t bytes);
FOOTHILL_API void free_global(void* memory);
FOOTHILL_API void set_test_tiling_key(std::uint64_t key);

/// Prints the warnings to stderr, and the plan too if FOOTHILL_PLAN is set.
FOOTHILL_API LaunchReport run_from_test(std::int64_t cores, const std::function<void()>& entry,
                                        FOOTHILL_WHERE);

}  // namespace foothill::kit
