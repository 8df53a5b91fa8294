#pragma once

#include <atomic>
#include <span>

#include "core/arithmetic.h"

namespace foothill::cpu {

/// Takes a team of threads through a sequence of steps, each cut into the same parts.
///
/// Unlike a barrier it waits for work and never for a thread. Each member has a part of its own,
/// whose data stays in its cache, but does the part of one that is late or was never started.
class Lockstep {
 public:
  /// Shared by the team. Each counts steps.
  struct Part {
    alignas(128) std::atomic<Index> claimed = 0;
    alignas(128) std::atomic<Index> done = 0;
  };

  Lockstep(std::span<Part> parts, Index own) : parts_(parts), own_(own) {}

  /// Returns once some member has called `work(part)` for every part. All members must take the
  /// same steps, and `work` must leave nothing that a later step needs in the member's own memory.
  template <class Work>
  void step(const Work& work) {
    if (parts_.size() == 1) return work(Index{0});
    ++step_;
    bool took_over = false;
    for (Index i = 0; i < std::ssize(parts_); ++i) {
      const Index number = (own_ + i) % std::ssize(parts_);
      if (!claim(parts_[number], i > 0 && !took_over_)) continue;
      work(number);
      parts_[number].done.store(step_, std::memory_order_release);
      took_over = took_over || i > 0;
    }
    took_over_ = took_over;
    wait_for_all();
  }

 private:
  /// `patient` gives the part's owner time to finish it first.
  bool claim(Part& part, bool patient) const;
  void wait_for_all() const;

  std::span<Part> parts_;
  Index own_;
  Index step_ = 0;
  bool took_over_ = false;
};

}  // namespace foothill::cpu
