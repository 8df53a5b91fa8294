#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "ascendc/kernel/synchronization.h"
#include "kernel/ranges.h"

// Calls run in program order, but a device's stages run at once. So each stage keeps a clock, and
// what it has seen of the others'.

namespace foothill::kit {

inline constexpr int kStages = PIPE_ALL;
inline constexpr std::array<std::string_view, kStages> kStageNames{"S", "V", "MTE2", "MTE3"};

using Times = std::array<Index, kStages>;

class Clocks {
 public:
  Index now(pipe_t stage) const { return passed_[stage] + 1; }

  /// What a stage that waits for this one's work so far will have seen.
  Times signal(pipe_t stage) {
    Times times = seen_[stage];
    times[stage] = ++passed_[stage];
    return times;
  }

  void await(pipe_t stage, const Times& times) {
    for (int other = 0; other < kStages; ++other)
      seen_[stage][other] = std::max(seen_[stage][other], times[other]);
  }

  void order(pipe_t earlier, pipe_t later) { await(later, signal(earlier)); }

  /// Only copies may overtake others of their own stage.
  bool has_seen(pipe_t stage, pipe_t other, Index time) const {
    return (stage == other && stage <= PIPE_V) || seen_[stage][other] >= time;
  }

 private:
  Times passed_{};
  std::array<Times, kStages> seen_{};
};

struct Use {
  Range bytes;
  pipe_t stage;
  bool writes;
  Index time;
  Call call;
  bool is_handed_over = false;  ///< A queue has passed its buffer on since.
};

/// The latest uses of some memory.
class Uses {
 public:
  /// The latest use that this one races with, and of those the one that most surely does.
  std::optional<Use> rival_of(const Use& use, const Clocks& clocks) const {
    std::optional<Use> rival;
    for (const Use& earlier : latest_) {
      if ((use.writes || earlier.writes) && earlier.bytes.meets(use.bytes) &&
          !clocks.has_seen(use.stage, earlier.stage, earlier.time) &&
          (!rival || earlier.stage != PIPE_S))
        rival = earlier;
    }
    return rival;
  }

  void add(const Use& use) {
    for (Use& earlier : latest_) {
      if (earlier.stage == use.stage && earlier.writes == use.writes && earlier.time == use.time &&
          !earlier.is_handed_over && earlier.call.where.line == use.call.where.line &&
          earlier.bytes.touches(use.bytes))
        return earlier.bytes.take_in(use.bytes);
    }
    if (latest_.size() == kMost) latest_.erase(latest_.begin());
    latest_.push_back(use);
  }

  /// A queue has passed the buffer on to a stage, which need not recall what it has seen.
  void hand_over(pipe_t stage, const Clocks& clocks) {
    std::erase_if(latest_, [&](const Use& use) {
      return use.stage == PIPE_S ||
             (use.is_handed_over && clocks.has_seen(stage, use.stage, use.time));
    });
    for (Use& use : latest_) use.is_handed_over = true;
  }

 private:
  static constexpr std::size_t kMost = 16;

  std::vector<Use> latest_;
};

}  // namespace foothill::kit
