#include "acl/runtime/stream.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>

#include "acl/acl_rt.h"
#include "acl/runtime/chip.h"
#include "acl/runtime/context.h"

namespace foothill::acl {
namespace {

std::atomic<std::uint64_t> forks = 0;
[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] { ++forks; });

void create_stream(aclrtStream* stream) {
  aclrtStream& result = required(stream, "stream");
  const Lock lock;
  Context& context = current_context();
  result = add_handle(std::make_shared<Stream>(context.handle));
  context.streams.insert(result);
}

}  // namespace

const HandleType Stream::kType{
    "aclrtStream", ACL_ERROR_RT_INVALID_HANDLE,
    "it was destroyed, perhaps with its context by aclrtResetDevice, or never created"};

void synchronize(const Progress& progress) {
  for (const auto& [timeline, launches] : progress) {
    timeline->synchronized = std::max(timeline->synchronized, launches);
  }
}

Stream::Stream(aclrtContext context) : context_(context), queue_(chip().backend.make_queue()) {}

std::unique_lock<std::mutex> Stream::take_turn() {
  if (forks > 0) {
    const Lock lock;
    // In a child, the thread that held the mutex is gone.
    if (std::exchange(forks_seen_, forks) != forks) std::construct_at(&running_);
  }
  return std::unique_lock(running_);
}

Progress Stream::progress() const {
  Progress all = awaited_;
  all[timeline_] = timeline_->launched;
  return all;
}

void Stream::wait_for(const Progress& progress) {
  for (const auto& [timeline, launches] : progress)
    awaited_[timeline] = std::max(awaited_[timeline], launches);
  std::erase_if(awaited_,
                [](const auto& entry) { return entry.second <= entry.first->synchronized; });
}

bool Stream::follows(const std::shared_ptr<Timeline>& other, std::uint64_t launch) const {
  const auto found = awaited_.find(other);
  return other == timeline_ || (found != awaited_.end() && launch <= found->second);
}

void Stream::mark_synchronized() {
  synchronize(awaited_);
  awaited_.clear();
  timeline_->synchronized = timeline_->launched;
}

std::shared_ptr<Stream> stream_of(aclrtStream handle) {
  const Lock lock;
  return handle == nullptr ? current_context().default_stream : share<Stream>(handle, "stream");
}

void synchronize(Stream& stream) {
  const auto turn = stream.take_turn();
  stream.queue().wait();
  const Lock lock;
  stream.mark_synchronized();
}

}  // namespace foothill::acl

using namespace foothill::acl;

aclError aclrtCreateStream(aclrtStream* stream) {
  return guarded(__func__, [&] { create_stream(stream); });
}

aclError aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t /*priority*/,
                                     uint32_t /*flag*/) {
  return guarded(__func__, [&] { create_stream(stream); });
}

aclError aclrtDestroyStream(aclrtStream stream) {
  return guarded(__func__, [&] {
    if (stream == nullptr)
      throw Failure(ACL_ERROR_INVALID_PARAM,
                    "stream is null, but the default stream cannot be destroyed");
    synchronize(*stream_of(stream));
    const Lock lock;
    if (auto* const owner = try_lookup<Context>(lookup<Stream>(stream, "stream").context()))
      owner->streams.erase(stream);
    remove_handle(stream);
  });
}

aclError aclrtSynchronizeStream(aclrtStream stream) {
  return guarded(__func__, [&] { synchronize(*stream_of(stream)); });
}

aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t timeout) {
  return guarded(__func__, [&] {
    if (timeout < -1)
      throw Failure(ACL_ERROR_RT_PARAM_INVALID, "timeout is {}, but must be -1 or more", timeout);
    synchronize(*stream_of(stream));
  });
}

aclError aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus* status) {
  return guarded(__func__, [&] {
    aclrtStreamStatus& result = required(status, "status");
    const std::shared_ptr<Stream> queried = stream_of(stream);
    const auto turn = queried->take_turn();
    const bool is_idle = queried->queue().is_idle();
    const Lock lock;
    if (is_idle) queried->mark_synchronized();
    result = is_idle ? ACL_STREAM_STATUS_COMPLETE : ACL_STREAM_STATUS_NOT_READY;
  });
}
