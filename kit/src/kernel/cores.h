#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

#include "kernel/running_core.h"

namespace foothill::kit {

/// One launch. The pool's threads take the cores in turn, until one waits for the others. Each core
/// that is left then gets a thread of its own.
class Cores {
 public:
  explicit Cores(const KernelLaunch& launch) : launch_(launch) {
    report_.cores.resize(launch.cores);
  }

  LaunchReport run();

  /// Waits until `count` cores have come. Gives the number of meetings so far.
  Index meet(const RunningCore& core, const Call& call, Index count);

  /// Held while a copy combines with global memory.
  std::mutex combining;

 private:
  void run_core(Index number);
  bool is_stuck() const { return waiting_ + finished_ == launch_.cores; }

  const KernelLaunch& launch_;
  std::atomic<Index> next_core_ = 0;

  std::mutex mutex_;  // Guards the rest.
  std::condition_variable changed_;
  std::vector<std::jthread> extra_threads_;
  Index waiting_ = 0;
  Index finished_ = 0;
  Index meetings_ = 0;
  std::map<Index, std::exception_ptr> faults_;  // By core.
  std::map<std::pair<std::string_view, int>, std::pair<Index, std::string>> warnings_;
  std::vector<GlobalWrite> writes_;
  LaunchReport report_;
};

}  // namespace foothill::kit
