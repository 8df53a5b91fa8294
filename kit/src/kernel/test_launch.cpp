// What tikicpulib.h stands on.

#include <cstdio>
#include <cstring>
#include <mutex>
#include <new>

#include "kernel/running_core.h"

namespace foothill::kit {
namespace {

constexpr std::align_val_t kAlignment{512};

std::mutex regions_mutex;
std::vector<Region> regions;
thread_local std::uint64_t test_tiling_key = 0;

}  // namespace

void* allocate_global(std::size_t bytes) {
  if (bytes > std::size_t{1} << 48) throw std::bad_alloc();
  // The spare block keeps an address just past the end from being another allocation's.
  const auto size =
      static_cast<std::size_t>(round_up(static_cast<Index>(bytes), kBlockBytes) + kBlockBytes);
  void* const memory = std::memset(::operator new(size, kAlignment), 0, size);
  const std::scoped_lock lock(regions_mutex);
  regions.push_back({static_cast<std::byte*>(memory), static_cast<Index>(bytes)});
  return memory;
}

void free_global(void* memory) {
  const std::scoped_lock lock(regions_mutex);
  if (memory != nullptr &&
      std::erase_if(regions, [&](const Region& region) { return region.address == memory; }) == 0)
    throw Fault(fmt::format(
        "GmFree: the address is {}, but must be one that GmAlloc gave and that is not yet freed",
        memory));
  ::operator delete(memory, kAlignment);
}

void set_test_tiling_key(std::uint64_t key) { test_tiling_key = key; }

LaunchReport run_from_test(Index cores, const std::function<void()>& entry, Where where) {
  KernelLaunch launch{cores, test_tiling_key, {}, entry, where};
  {
    const std::scoped_lock lock(regions_mutex);
    launch.regions = regions;
  }
  LaunchReport report = run_kernel(launch);
  for (const std::string& warning : report.warnings)
    fmt::print(stderr, "foothill: warning: {}\n", warning);
  show_plan(report);
  return report;
}

}  // namespace foothill::kit
