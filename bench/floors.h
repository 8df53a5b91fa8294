#pragma once

#include <functional>

// What this machine can do at best, measured on the threads that the operators use.

namespace foothill::bench {

/// In bytes per second. `copy` counts both the bytes read and those written.
struct Bandwidths {
  double read;
  double write;
  double copy;
};

/// The best of several ways to move a working set of this size.
Bandwidths measure_bandwidths(double bytes);

/// The least time that a call which moves these bytes could take, measured now.
extern "C" double foothill_floor_seconds(double bytes_read, double bytes_written);

/// In f32 operations per second, counting a multiply-add as two.
extern "C" double foothill_fma_peak();

/// The median time of one call, over a few samples that are each long enough for the clock.
double seconds_per_call(const std::function<void()>& call);

}  // namespace foothill::bench
