// Checked access to global memory.

#include <algorithm>
#include <cstring>
#include <span>

#include "ascendc/kernel/entry.h"
#include "kernel/running_core.h"

namespace foothill::kit {
namespace {

constexpr Index kLineBytes = 64;

Index number_of(const void* address) { return reinterpret_cast<Index>(address); }

Index end_of(const Region& region) { return number_of(region.address) + region.bytes; }

/// Of those that start no later than the address, the one that reaches furthest: tensors may touch
/// or overlap. The address may be past its end.
const Region* region_before(const KernelLaunch& launch, const void* address) {
  const Region* best = nullptr;
  for (const Region& region : launch.regions) {
    if (number_of(region.address) <= number_of(address) &&
        (best == nullptr || end_of(region) > end_of(*best)))
      best = &region;
  }
  return best;
}

/// Calls `refuse(later, earlier)` on a pair from two cores whose addresses meet.
template <class Refuse>
void find_rivals(std::vector<GlobalWrite>& writes, const Refuse& refuse) {
  std::ranges::sort(writes, {}, [](const GlobalWrite& write) {
    return std::tuple(write.phase, write.addresses.begin, write.core);
  });
  std::vector<const GlobalWrite*> open;
  for (const GlobalWrite& write : writes) {
    std::erase_if(open, [&](const GlobalWrite* other) {
      return other->phase != write.phase || other->addresses.end <= write.addresses.begin;
    });
    for (const GlobalWrite* other : open) {
      if (other->core != write.core &&
          (other->kind != GlobalWrite::Kind::atomic || write.kind != other->kind))
        refuse(write, *other);
    }
    const auto covers_it = [&](const GlobalWrite* other) {
      return other->core == write.core && other->kind == write.kind &&
             other->addresses.end >= write.addresses.end;
    };
    if (std::ranges::none_of(open, covers_it)) open.push_back(&write);
  }
}

[[noreturn]] void refuse_race(const GlobalWrite& write, const GlobalWrite& other,
                              std::string_view what, std::string_view why) {
  throw Fault(fmt::format("{}: core {}: {}: it writes {} that core {} writes by {} at {}, {}",
                          to_string(write.call.where), write.core, write.call.name, what,
                          other.core, other.call.name, to_string(other.call.where), why));
}

}  // namespace

std::pair<std::byte*, Index> RunningCore::locate(const Call& call, const Global& place,
                                                 Range bytes) {
  if (place.base == nullptr)
    fail(call,
         "the global tensor has no memory: call SetGlobalBuffer with an address that is not null");
  const Region* const region = region_before(launch, place.base);
  const Index start = region == nullptr ? 0 : number_of(place.base) - number_of(region->address);
  // A core's share may start a little past the end, and that tensor is then the one to name.
  if (region == nullptr || start > 2 * region->bytes + kUbBytes)
    fail(call, "the global tensor starts at {}, which is outside every allocation", place.base);
  const Range own{start + place.offset + bytes.begin, start + place.offset + bytes.end};
  if (own.begin < 0 || own.end > round_up(region->bytes, kBlockBytes))
    fail(call, "it needs bytes {} to {} of {}, which has only {}", own.begin, own.end, region->name,
         region->bytes);
  if (own.end > region->bytes) {
    warn(call,
         "it needs bytes {} to {} of {}, which has only {}; that works on a device only because "
         "allocations end in a whole block",
         own.begin, own.end, region->name, region->bytes);
  }
  return {region->address + own.begin, std::clamp<Index>(region->bytes - own.begin, 0, own.size())};
}

void RunningCore::order_global(const Call& call, const std::byte* address, Index bytes,
                               pipe_t stage, bool writes) {
  const Use use{
      {number_of(address), number_of(address) + bytes}, stage, writes, clocks.now(stage), call};
  if (const std::optional<Use> rival = global_uses.rival_of(use, clocks))
    report_race(use, *rival, writes ? "it writes global bytes" : "it reads global bytes");
  if (stage == PIPE_MTE3 && atomic == Atomic::none) global_uses.add(use);
}

void RunningCore::note_write(const Call& call, const std::byte* address, Index bytes,
                             GlobalWrite::Kind kind) {
  if (bytes == 0) return;
  const Range addresses{number_of(address), number_of(address) + bytes};
  // A loop over tiles may take turns between a few outputs.
  constexpr std::size_t kLookBack = 4;
  for (GlobalWrite& last :
       std::span(global_writes).last(std::min(global_writes.size(), kLookBack))) {
    if (last.kind == kind && last.phase == phase && last.call.where.line == call.where.line &&
        last.addresses.touches(addresses))
      return last.addresses.take_in(addresses);
  }
  global_writes.push_back({addresses, kind, number, phase, call});
}

void check_races(std::vector<GlobalWrite>& writes) {
  find_rivals(writes, [](const GlobalWrite& write, const GlobalWrite& other) {
    refuse_race(write, other,
                fmt::format("{} bytes", std::min(write.addresses.end, other.addresses.end) -
                                            write.addresses.begin),
                "with no atomics and no SyncAll between");
  });
  std::erase_if(writes,
                [](const GlobalWrite& write) { return write.kind != GlobalWrite::Kind::scalar; });
  for (GlobalWrite& write : writes)
    write.addresses = {write.addresses.begin / kLineBytes * kLineBytes,
                       round_up(write.addresses.end, kLineBytes)};
  find_rivals(writes, [](const GlobalWrite& write, const GlobalWrite& other) {
    refuse_race(write, other, "within a line of 64 bytes",
                "and a device would keep only one core's line");
  });
}

void get_global(const Call& call, const Global& place, void* value, Index bytes) {
  RunningCore& core = RunningCore::of(call);
  const auto [address, within] = core.locate(call, place, {0, bytes});
  core.order_global(call, address, within, PIPE_S, false);
  std::memcpy(std::memset(value, kUndefinedByte, bytes), address, within);
}

void set_global(const Call& call, const Global& place, const void* value, Index bytes) {
  RunningCore& core = RunningCore::of(call);
  const auto [address, within] = core.locate(call, place, {0, bytes});
  core.order_global(call, address, within, PIPE_S, true);
  core.note_write(call, address, within, GlobalWrite::Kind::scalar);
  ++core.usage.elements_out;
  std::memcpy(address, value, within);
}

void copy_tiling(const Call& call, void* to, const void* from, Index bytes) {
  const Region* const region = region_before(RunningCore::of(call).launch, from);
  if (from == nullptr || (region != nullptr && number_of(from) <= end_of(*region)))
    return get_global(call, {from, 0}, to, bytes);
  std::memcpy(to, from, bytes);  // A test may pass a struct of its own.
}

}  // namespace foothill::kit
