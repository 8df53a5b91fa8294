#include "cpu/machine.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "core/contract.h"
#include "foothill/cpu.h"

namespace foothill::cpu {
namespace {

constexpr Index kMiB = Index{1} << 20;

// Either is about two microseconds of work, which is what a spinning thread on a far core costs.
constexpr Index kBytesPerTask = Index{192} << 10;
constexpr Index kOperationsPerTask = Index{288} << 10;

constexpr Index kPrefetchAbove = 2 * kMiB;

Index default_streaming_threshold() {
  // The cap is for chips that report the sum of several caches, and those that report none.
  constexpr Index kMost = 24 * kMiB;
  const Index last_level = sysconf(_SC_LEVEL3_CACHE_SIZE);
  return last_level > 0 ? std::min(last_level / 4 * 3, kMost) : kMost;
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

Index own_cache_bytes() {
  static const Index reported = sysconf(_SC_LEVEL2_CACHE_SIZE);
  return reported > 0 ? reported : kMiB;
}

Schedule schedule(Index bytes, Index operations) {
  const bool streaming = bytes > streaming_threshold();
  // While it fits the cache, a loop with little arithmetic is faster left to the hardware's
  // prefetcher.
  return {.tasks = std::max({Index{1}, bytes / kBytesPerTask, operations / kOperationsPerTask}),
          .prefetch = streaming || (bytes > kPrefetchAbove && operations >= bytes),
          .streaming = streaming};
}

}  // namespace foothill::cpu
