#pragma once

#include <cstddef>
#include <functional>
#include <span>

// What this machine can do at best, measured on the threads that the operators use.

namespace foothill::bench {

/// In bytes per second. `copy` counts both the bytes read and those written.
struct Bandwidths {
  double read;
  double write;
  double copy;

  /// No call can beat any one of the three.
  double floor_seconds(double bytes_read, double bytes_written) const;
};

/// The best of several ways to move this memory, which stands for a working set of its size.
Bandwidths measure_bandwidths(std::span<std::byte> memory);

/// In f32 operations per second, counting a multiply-add as two.
double measure_fma_peak();

/// The median time of one call, over a few samples that are each long enough for the clock.
double seconds_per_call(const std::function<void()>& call);

}  // namespace foothill::bench
