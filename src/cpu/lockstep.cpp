#include "cpu/lockstep.h"

#include <thread>

#include "cpu/targets.h"

#include <hwy/cache_control.h>

namespace foothill::cpu {
namespace {

// A pause takes 15 to 40 nanoseconds.
constexpr int kPausesOfPatience = 200;
constexpr int kPausesBeforeYielding = 2000;

bool finishes(const Lockstep::Part& part, Index step, int pauses) {
  for (; part.done.load(std::memory_order_acquire) < step; hwy::Pause()) {
    if (pauses-- == 0) return false;
  }
  return true;
}

}  // namespace

bool Lockstep::claim(Part& part, bool patient) const {
  // Even looking at `claimed` would take its line from the owner.
  if (patient && finishes(part, step_, kPausesOfPatience)) return false;
  Index previous = step_ - 1;
  return part.claimed.compare_exchange_strong(previous, step_, std::memory_order_relaxed);
}

void Lockstep::wait_for_all() const {
  for (const Part& part : parts_) {
    // Whoever holds the part may be waiting for this very core.
    while (!finishes(part, step_, kPausesBeforeYielding)) std::this_thread::yield();
  }
}

}  // namespace foothill::cpu
