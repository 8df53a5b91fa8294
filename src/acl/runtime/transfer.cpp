// Copies and fills.

#include "acl/acl_rt.h"
#include "acl/runtime/allocation.h"
#include "acl/runtime/chip.h"

namespace foothill::acl {
namespace {

/// The allocation behind one end of a transfer, once checked. Null for ordinary host memory.
std::shared_ptr<Allocation> checked_end(const Access& access) {
  if (access.address == nullptr)
    throw Failure(ACL_ERROR_INVALID_PARAM, "{} is null, but is required", access.argument);
  std::shared_ptr<Allocation> allocation = find_allocation(access.address);
  if (allocation) allocation->check(access, ACL_ERROR_RT_PARAM_INVALID);
  return allocation;
}

void check_count(std::size_t count, std::size_t most, std::string_view limit) {
  if (count > most)
    throw Failure(ACL_ERROR_RT_PARAM_INVALID, "count is {}, but must be at most {}, which is {}",
                  count, limit, most);
}

void note_launch(Stream* stream, Allocation* written, const Access& access) {
  if (stream == nullptr) return;
  ++stream->timeline()->launched;
  if (written != nullptr) written->note_write(access, *stream);
}

/// Calls `transfer(queue)`. With no stream it runs after all work so far, as it must on the CPU.
template <class Transfer>
void enqueue(Stream* stream, bool waits, const Transfer& transfer) {
  static Queue* const immediate = chip().backend.make_queue().release();
  if (stream == nullptr) chip().backend.wait();
  Queue& queue = stream == nullptr ? *immediate : stream->queue();
  transfer(queue);
  if (stream == nullptr || waits) queue.wait();
}

void copy(const char* call, void* dst, std::size_t most, const void* src, std::size_t count,
          int kind, Stream* stream) {
  const Access write{call, "dst", dst, count};
  const Access read{call, "src", src, count};
  std::shared_ptr<Allocation> to;
  std::shared_ptr<Allocation> from;
  {
    const Lock lock;
    from = checked_end(read);
    to = checked_end(write);
    check_count(count, most, "destMax");
    if (kind < ACL_MEMCPY_HOST_TO_HOST || kind > ACL_MEMCPY_INTER_DEVICE_TO_DEVICE) {
      throw Failure(ACL_ERROR_INVALID_PARAM, "kind is {}, but must be an aclrtMemcpyKind, 0 to 7",
                    kind);
    }
    if (from) from->check_read(read, stream);
    note_launch(stream, to.get(), write);
    // With ordinary host memory, an NPU too returns only when the copy is done.
    if (stream != nullptr && (!from || !to)) stream->mark_synchronized();
  }
  enqueue(stream, !from || !to, [&](Queue& queue) { queue.copy(dst, src, count); });
}

void fill(const char* call, void* pointer, std::size_t most, int value, std::size_t count,
          Stream* stream) {
  const Access write{call, "devPtr", pointer, count};
  std::shared_ptr<Allocation> to;
  {
    const Lock lock;
    to = checked_end(write);
    check_count(count, most, "maxCount");
    if (!to) {
      throw Failure(ACL_ERROR_RT_PARAM_INVALID,
                    "devPtr is {}, but must come from aclrtMalloc or aclrtMallocHost", pointer);
    }
    note_launch(stream, to.get(), write);
  }
  enqueue(stream, false, [&](Queue& queue) { queue.fill(pointer, value, count); });
}

}  // namespace
}  // namespace foothill::acl

using namespace foothill::acl;

aclError aclrtMemcpy(void* dst, size_t destMax, const void* src, size_t count,
                     aclrtMemcpyKind kind) {
  if (count == 0) return ACL_SUCCESS;
  const char* const call = __func__;
  return guarded(call, [&] { copy(call, dst, destMax, src, count, kind, nullptr); });
}

aclError aclrtMemcpyAsync(void* dst, size_t destMax, const void* src, size_t count,
                          aclrtMemcpyKind kind, aclrtStream stream) {
  if (count == 0) return ACL_SUCCESS;
  const char* const call = __func__;
  return guarded(call, [&] {
    const std::shared_ptr<Stream> queue = stream_of(stream);
    const auto turn = queue->take_turn();
    copy(call, dst, destMax, src, count, kind, queue.get());
  });
}

aclError aclrtMemset(void* devPtr, size_t maxCount, int32_t value, size_t count) {
  if (count == 0) return ACL_SUCCESS;
  const char* const call = __func__;
  return guarded(call, [&] { fill(call, devPtr, maxCount, value, count, nullptr); });
}

aclError aclrtMemsetAsync(void* devPtr, size_t maxCount, int32_t value, size_t count,
                          aclrtStream stream) {
  if (count == 0) return ACL_SUCCESS;
  const char* const call = __func__;
  return guarded(call, [&] {
    const std::shared_ptr<Stream> queue = stream_of(stream);
    const auto turn = queue->take_turn();
    fill(call, devPtr, maxCount, value, count, queue.get());
  });
}
