#include "cpu/machine.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "core/contract.h"
#include "foothill/cpu.h"

namespace foothill::cpu {
namespace {

constexpr Index kMiB = Index{1} << 20;

// Either is about a microsecond of work, which is what waking a spinning thread costs.
constexpr Index kBytesPerTask = Index{96} << 10;
constexpr Index kOperationsPerTask = Index{96} << 10;

constexpr Index kPrefetchAbove = 2 * kMiB;

Index default_streaming_threshold() {
  // The cap is for chips that report the sum of several caches, and those that report none.
  constexpr Index kMost = 24 * kMiB;
  const Index last_level = sysconf(_SC_LEVEL3_CACHE_SIZE);
  return last_level > 0 ? std::min(last_level / 2, kMost) : kMost;
}

std::atomic<Index>& threshold() {
  static std::atomic<Index> bytes = default_streaming_threshold();
  return bytes;
}

}  // namespace

Index streaming_threshold() { return threshold().load(std::memory_order_relaxed); }

void set_streaming_threshold(Index bytes) {
  if (bytes < 0) {
    Contract("set_streaming_threshold").refuse("bytes is {}, but must be 0 or more", bytes);
  }
  threshold().store(bytes, std::memory_order_relaxed);
}

Schedule schedule(Index bytes, Index operations) {
  const bool streaming = bytes > streaming_threshold();
  return {.tasks = std::max({Index{1}, bytes / kBytesPerTask, operations / kOperationsPerTask}),
          .prefetch = streaming || bytes > kPrefetchAbove,
          .streaming = streaming};
}

}  // namespace foothill::cpu
