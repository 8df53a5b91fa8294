#include "kernel/cores.h"

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "cpu/parallel.h"

namespace foothill::kit {
namespace {

constexpr Index kPhysicalCores = 48;

/// Unwinds a core that was waiting for one that has failed.
struct Abandoned {};

struct alignas(64) Ub : std::array<std::byte, kUbBytes> {};

}  // namespace

void Cores::run_core(Index number) {
  static thread_local const auto ub = std::make_unique_for_overwrite<Ub>();
  RunningCore core{launch_, *this, number, ub->data()};
  std::exception_ptr fault;
  RunningCore::current = &core;
  try {
    launch_.entry();
    core.check_buffers_returned();
    core.check_settled();
  } catch (const Abandoned&) {  // NOLINT(bugprone-empty-catch): the other core's fault is the one
                                // to report.
  } catch (...) {
    fault = std::current_exception();
  }
  RunningCore::current = nullptr;

  const std::scoped_lock lock(mutex_);
  if (fault) {
    faults_[number] = fault;
    next_core_ = launch_.cores;
  }
  // The lowest core speaks for a line, however the threads ran.
  for (auto& [line, text] : core.warnings) {
    const auto [entry, is_new] = warnings_.try_emplace(line);
    if (is_new || number < entry->second.first) entry->second = {number, std::move(text)};
  }
  writes_.insert(writes_.end(), core.global_writes.begin(), core.global_writes.end());
  report_.cores[number] = core.usage;
  ++finished_;
  changed_.notify_all();
}

Index Cores::meet(const RunningCore& core, const Call& call, Index count) {
  if (launch_.cores > kPhysicalCores)
    core.fail(call, "the launch has {} cores, but only the {} that a 910B runs at once can meet",
              launch_.cores, kPhysicalCores);
  std::unique_lock lock(mutex_);
  for (Index number = next_core_++; number < launch_.cores; number = next_core_++)
    extra_threads_.emplace_back([this, number] { run_core(number); });
  const Index meeting = meetings_ + 1;
  if (++waiting_ == count) {
    waiting_ = 0;
    ++meetings_;
  }
  if (meetings_ == meeting || is_stuck()) changed_.notify_all();
  changed_.wait(lock, [&] { return meetings_ >= meeting || !faults_.empty() || is_stuck(); });
  if (meetings_ >= meeting) return meeting;
  if (!faults_.empty()) throw Abandoned();
  // It is recorded now, so that the others who wait do not report it again.
  faults_[core.number] = std::make_exception_ptr(Fault(core.message(
      call,
      fmt::format(
          "only {} of {} cores came, and the others have ended, so a device would wait for ever",
          waiting_, count))));
  throw Abandoned();
}

LaunchReport Cores::run() {
  cpu::parallel_for(launch_.cores, launch_.cores, [this](Index /*begin*/, Index /*end*/) {
    for (Index number = next_core_++; number < launch_.cores; number = next_core_++)
      run_core(number);
  });
  // Only the first meeting adds threads, and one of the pool's was at it.
  extra_threads_.clear();
  if (!faults_.empty()) std::rethrow_exception(faults_.begin()->second);
  check_races(writes_);
  for (auto& [line, warning] : warnings_) report_.warnings.push_back(std::move(warning.second));
  return std::move(report_);
}

LaunchReport run_kernel(const KernelLaunch& launch) {
  if (launch.cores < 1 || launch.cores > kMostCores)
    throw Fault(fmt::format("{}: the launch has {} cores, but must have 1 to {}",
                            to_string(launch.where), launch.cores, kMostCores));
  if (RunningCore::current != nullptr)
    throw Fault(fmt::format("{}: a kernel may not launch another", to_string(launch.where)));
  return Cores(launch).run();
}

std::string describe(const LaunchReport& report) {
  const auto [least, most] = std::ranges::minmax(report.cores, {}, &CoreUsage::elements_out);
  CoreUsage all;
  for (const CoreUsage& core : report.cores) {
    all = {std::max(all.peak_ub_bytes, core.peak_ub_bytes), all.bytes_in + core.bytes_in,
           all.bytes_out + core.bytes_out};
  }
  return fmt::format(
      "{} cores, each writing {} to {} elements; peak UB {} of {} bytes; {} bytes copied in and {} "
      "out",
      report.cores.size(), least.elements_out, most.elements_out, all.peak_ub_bytes, kUbBytes,
      all.bytes_in, all.bytes_out);
}

void show_plan(const LaunchReport& report) {
  if (std::getenv("FOOTHILL_PLAN") != nullptr)  // NOLINT(concurrency-mt-unsafe): we never set any.
    fmt::print(stderr, "foothill: {}\n", describe(report));
}

}  // namespace foothill::kit
