#include <chrono>
#include <optional>

#include "acl/acl_rt.h"
#include "acl/runtime/context.h"

namespace foothill::acl {
namespace {

using Clock = std::chrono::steady_clock;

struct Event : Object {
  static constexpr HandleType kType{"aclrtEvent", ACL_ERROR_RT_INVALID_HANDLE};

  Progress marked;
  std::optional<Clock::time_point> time;
};

void create_event(aclrtEvent* event) {
  aclrtEvent& result = required(event, "event");
  const Lock lock;
  current_context();
  result = add_handle(std::make_shared<Event>());
}

void wait_on_host(aclrtEvent event) {
  const Lock lock;
  synchronize(lookup<Event>(event, "event").marked);
}

Clock::time_point time_of(aclrtEvent event, std::string_view argument) {
  const Lock lock;
  const std::optional<Clock::time_point> time = lookup<Event>(event, argument).time;
  if (!time)
    throw Failure(ACL_ERROR_RT_PARAM_INVALID, "{} was never recorded: call aclrtRecordEvent first",
                  argument);
  return *time;
}

}  // namespace
}  // namespace foothill::acl

using namespace foothill::acl;

aclError aclrtCreateEvent(aclrtEvent* event) {
  return guarded(__func__, [&] { create_event(event); });
}

aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t /*flag*/) {
  return guarded(__func__, [&] { create_event(event); });
}

aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t /*flag*/) {
  return guarded(__func__, [&] { create_event(event); });
}

aclError aclrtDestroyEvent(aclrtEvent event) {
  return guarded(__func__, [&] {
    const Lock lock;
    lookup<Event>(event, "event");
    remove_handle(event);
  });
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
  return guarded(__func__, [&] {
    const std::shared_ptr<Stream> queue = stream_of(stream);
    const auto turn = queue->take_turn();
    const Lock lock;
    auto& recorded = lookup<Event>(event, "event");
    recorded.marked = queue->progress();
    recorded.time = Clock::now();
  });
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
  return guarded(__func__, [&] {
    const Lock lock;
    stream_of(stream)->wait_for(lookup<Event>(event, "event").marked);
  });
}

aclError aclrtSynchronizeEvent(aclrtEvent event) {
  return guarded(__func__, [&] { wait_on_host(event); });
}

aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus* status) {
  return guarded(__func__, [&] {
    aclrtEventRecordedStatus& result = required(status, "status");
    wait_on_host(event);
    result = ACL_EVENT_RECORDED_STATUS_COMPLETE;
  });
}

aclError aclrtEventElapsedTime(float* ms, aclrtEvent startEvent, aclrtEvent endEvent) {
  return guarded(__func__, [&] {
    float& result = required(ms, "ms");
    const Clock::time_point start = time_of(startEvent, "startEvent");
    result =
        std::chrono::duration<float, std::milli>(time_of(endEvent, "endEvent") - start).count();
  });
}
