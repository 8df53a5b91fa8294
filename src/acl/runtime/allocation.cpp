#include "acl/runtime/allocation.h"

#include <algorithm>
#include <array>
#include <deque>
#include <map>

#include "acl/acl_rt.h"
#include "acl/runtime/chip.h"
#include "acl/runtime/context.h"

namespace foothill::acl {
namespace {

constexpr std::size_t kNpuGranule = 32;
constexpr std::size_t kMaxRememberedWrites = 16;
constexpr std::size_t kMaxQuarantined = 4096;

std::size_t round_up(std::size_t size, std::size_t unit) { return (size + unit - 1) / unit * unit; }

struct Heap {
  std::map<const void*, std::shared_ptr<Allocation>, std::greater<>> by_address;
  std::deque<const void*> quarantine;  // Freed, oldest first.
  std::size_t quarantined_bytes = 0;
  std::array<std::size_t, 2> live_bytes{};  // By Place.

  std::size_t& live(Place place) { return live_bytes.at(static_cast<std::size_t>(place)); }

  Backend::Memory memory(Place place) {
    const Backend& backend = chip().backend;
    if (backend.device() == Device::cpu)
      return backend.memory(place, live_bytes[0] + live_bytes[1]);
    // A GPU counts what is in quarantine as used.
    Backend::Memory found = backend.memory(place, live(place));
    if (place == Place::device) found.free = std::min(found.free + quarantined_bytes, found.total);
    return found;
  }

  void release_oldest() {
    const auto oldest = by_address.extract(quarantine.front());
    quarantine.pop_front();
    quarantined_bytes -= oldest.mapped()->mapped_bytes();
  }
};

void allocate(void** pointer, std::string_view argument, std::size_t size, Place place) {
  void*& result = required(pointer, argument);
  if (size == 0) throw Failure(ACL_ERROR_INVALID_PARAM, "size is 0, but must be at least 1");
  const Lock lock;
  current_context();
  auto& heap = immortal<Heap>();
  // Linux would promise more than it has, and kill the program when the pages are touched.
  if (const std::size_t left = heap.memory(place).free; size > left) {
    throw Failure(ACL_ERROR_RT_MEMORY_ALLOCATION, "size is {}, but at most {} bytes are left", size,
                  left);
  }
  const auto allocation = std::make_shared<Allocation>(size, place);
  heap.by_address.emplace(allocation->address(), allocation);
  heap.live(place) += size;
  result = allocation->address();
}

void deallocate(void* pointer, std::string_view argument, Place place) {
  if (pointer == nullptr)
    throw Failure(ACL_ERROR_INVALID_PARAM, "{} is null, but is required", argument);
  const Lock lock;
  const std::shared_ptr<Allocation> allocation = find_allocation(pointer);
  if (!allocation || allocation->address() != pointer || allocation->place() != place) {
    throw Failure(ACL_ERROR_RT_MEMORY_FREE, "{} is {}, but must be an address that {} gave",
                  argument, pointer, place == Place::device ? "aclrtMalloc" : "aclrtMallocHost");
  }
  if (allocation->freed()) {
    throw Failure(ACL_ERROR_RT_MEMORY_FREE, "{} is {}, whose {} bytes were freed already", argument,
                  pointer, allocation->size());
  }
  auto& heap = immortal<Heap>();
  heap.quarantine.push_back(pointer);
  allocation->free();
  heap.live(place) -= allocation->size();
  heap.quarantined_bytes += allocation->mapped_bytes();
  while (heap.quarantine.size() > kMaxQuarantined ||
         heap.quarantined_bytes > chip().backend.most_retired_bytes()) {
    heap.release_oldest();
  }
}

std::size_t with_npu_slack(std::size_t size) {
  return round_up(size, kNpuGranule) + (chip().generation == Generation::newest ? 0 : kNpuGranule);
}

std::byte* obtain(std::size_t& bytes, Place place) {
  auto& heap = immortal<Heap>();
  std::byte* memory = nullptr;
  while ((memory = chip().backend.allocate(bytes, place)) == nullptr) {
    if (heap.quarantine.empty())
      throw Failure(ACL_ERROR_RT_MEMORY_ALLOCATION, "the system has no {} bytes to give", bytes);
    heap.release_oldest();
  }
  return memory;
}

}  // namespace

// The extra byte keeps an address just past the end from being taken for another block's.
Allocation::Allocation(std::size_t size, Place place)
    : size_(size),
      usable_bytes_(place == Place::device ? with_npu_slack(size) : size),
      mapped_bytes_(usable_bytes_ + 1),
      address_(obtain(mapped_bytes_, place)),
      place_(place) {}

Allocation::~Allocation() { chip().backend.release(address_, mapped_bytes_, place_); }

void Allocation::free() {
  freed_ = true;
  recent_writes_.clear();
  chip().backend.retire(address_, mapped_bytes_);
}

std::size_t Allocation::offset_of(const Access& access) const {
  return reinterpret_cast<std::uintptr_t>(access.address) -
         reinterpret_cast<std::uintptr_t>(address_);
}

void Allocation::check(const Access& access, int status) const {
  if (freed_) {
    throw Failure(status,
                  "{} is in an allocation of {} bytes that was freed, but must be live memory",
                  access.argument, size_);
  }
  const std::size_t offset = offset_of(access);
  const auto within = [&](std::size_t limit) {
    return offset <= limit && access.bytes <= limit - offset;
  };
  if (within(size_)) return;
  const std::string overrun =
      fmt::format("{} needs {} bytes at offset {}, but its allocation has only {} bytes",
                  access.argument, access.bytes, static_cast<std::ptrdiff_t>(offset), size_);
  if (!within(usable_bytes_)) throw Failure(status, "{}", overrun);
  static bool warned = false;
  if (std::exchange(warned, true)) return;
  warn(fmt::format("{}: {}; it works only because an NPU pads allocations", access.call, overrun));
}

void Allocation::note_write(const Access& access, const Stream& stream) {
  const std::size_t begin = offset_of(access);
  const std::size_t end = begin + access.bytes;
  // The usual case: a loop that writes the same result again.
  if (!recent_writes_.empty()) {
    Write& last = recent_writes_.back();
    if (last.begin == begin && last.end == end && last.timeline == stream.timeline()) {
      last.call = access.call;
      last.launch = stream.timeline()->launched;
      return;
    }
  }
  std::erase_if(recent_writes_, [&](const Write& write) {
    return write.launch <= write.timeline->synchronized ||
           (write.begin >= begin && write.end <= end);
  });
  if (recent_writes_.size() == kMaxRememberedWrites) recent_writes_.erase(recent_writes_.begin());
  recent_writes_.push_back(
      {begin, end, access.call, stream.timeline(), stream.timeline()->launched});
}

void Allocation::check_read(const Access& access, const Stream* reader) const {
  const std::size_t begin = offset_of(access);
  for (const Write& write : recent_writes_) {
    if (write.end <= begin || begin + access.bytes <= write.begin ||
        write.launch <= write.timeline->synchronized ||
        (reader != nullptr && reader->follows(write.timeline, write.launch))) {
      continue;
    }
    static bool warned = false;
    if (std::exchange(warned, true)) return;
    warn(fmt::format(
        "{}: {} holds a result of {}, whose stream was not synchronised; on an NPU this "
        "is a race, so call aclrtSynchronizeStream first",
        access.call, access.argument, write.call));
  }
}

std::shared_ptr<Allocation> find_allocation(const void* address) {
  const auto& by_address = immortal<Heap>().by_address;
  const auto found = by_address.lower_bound(address);
  if (found == by_address.end()) return nullptr;
  const std::shared_ptr<Allocation>& allocation = found->second;
  return static_cast<const std::byte*>(address) < allocation->address() + allocation->mapped_bytes()
             ? allocation
             : nullptr;
}

std::shared_ptr<Allocation> device_allocation(const void* base, const Access& access, int status) {
  std::shared_ptr<Allocation> allocation = find_allocation(base);
  if (!allocation || allocation->place() != Place::device) {
    throw Failure(status, "{} is at {}, which is not device memory, but must come from aclrtMalloc",
                  access.argument, base);
  }
  allocation->check(access, status);
  return allocation;
}

}  // namespace foothill::acl

using namespace foothill::acl;

aclError aclrtMalloc(void** devPtr, size_t size, aclrtMemMallocPolicy /*policy*/) {
  return guarded(__func__, [&] { allocate(devPtr, "devPtr", size, Place::device); });
}

aclError aclrtFree(void* devPtr) {
  return guarded(__func__, [&] { deallocate(devPtr, "devPtr", Place::device); });
}

aclError aclrtMallocHost(void** hostPtr, size_t size) {
  return guarded(__func__, [&] { allocate(hostPtr, "hostPtr", size, Place::pinned_host); });
}

aclError aclrtFreeHost(void* hostPtr) {
  return guarded(__func__, [&] { deallocate(hostPtr, "hostPtr", Place::pinned_host); });
}

aclError aclrtGetMemInfo(aclrtMemAttr /*attr*/, size_t* free, size_t* total) {
  return guarded(__func__, [&] {
    size_t& free_result = required(free, "free");
    size_t& total_result = required(total, "total");
    const Lock lock;
    current_context();
    const Backend::Memory memory = immortal<Heap>().memory(Place::device);
    total_result = memory.total;
    free_result = memory.free;
  });
}
