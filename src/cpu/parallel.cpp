#include "cpu/parallel.h"

#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <fstream>
#include <sstream>
#include <string>

#include "core/contract.h"
#include "cpu/machine.h"
#include "foothill/cpu.h"

namespace foothill::cpu {
namespace {

constexpr int kMaxThreads = 1024;

std::atomic<int> chosen_threads = 0;

/// For a library that is loaded only after the fork. See "flags" in proc_pid_stat(5).
bool forked_without_exec() noexcept {
  constexpr unsigned kForkNoExec = 0x40;
  std::string status;
  std::getline(std::ifstream("/proc/self/stat"), status, '\0');
  std::istringstream fields(status.substr(status.rfind(')') + 1));
  std::string skipped;
  for (int field = 3; field < 9; ++field) fields >> skipped;
  unsigned flags = 0;
  fields >> flags;
  return (flags & kForkNoExec) != 0;
}

std::atomic<bool> in_forked_child = forked_without_exec();

// A child inherits libgomp's record of its threads but not the threads, and would wait for them.
// This is set up at load time because another library may have started them.
[[maybe_unused]] const int fork_handler =
    pthread_atfork(nullptr, nullptr, [] { in_forked_child = true; });

}  // namespace

int num_threads() {
  if (in_forked_child) return 1;
  const int chosen = chosen_threads;
  return chosen > 0 ? chosen : omp_get_max_threads();
}

void set_num_threads(int count) {
  if (count < 0 || count > kMaxThreads) {
    Contract("set_num_threads").refuse("count is {}, but must be 0 to {}", count, kMaxThreads);
  }
  chosen_threads = count;
}

void detail::run_on_team(Index count, Index tasks, RangeFunction call, const void* body) {
  const int threads = num_threads();
  if (threads == 1) return call(body, 0, count);
  // Each thread has its own rounding and flush-to-zero modes, and the caller's must apply to all.
  femode_t callers_mode;
  fegetmode(&callers_mode);
  // Always the whole team, even for fewer tasks: libgomp ends the threads that a region leaves out.
#pragma omp parallel num_threads(threads)
  {
    const Index parts = std::min({Index{omp_get_num_threads()}, tasks, count});
    const Index part = omp_get_thread_num();
    femode_t own_mode;
    fegetmode(&own_mode);
    fesetmode(&callers_mode);
    const Range own = share(count, parts, part);
    if (part < parts) call(body, own.begin, own.end);
    fesetmode(&own_mode);
  }
}

Index workers_for(Index parts, Index bytes, Index operations) {
  return std::max<Index>(std::min({schedule(bytes, operations).tasks, parts, Index{num_threads()}}),
                         1);
}

}  // namespace foothill::cpu
