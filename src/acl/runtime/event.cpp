#include <memory>

#include "acl/acl_rt.h"
#include "acl/runtime/context.h"

namespace foothill::acl {
namespace {

struct Recording {
  Progress marked;
  std::shared_ptr<const Marker> marker;  ///< Null if the event was never recorded.
};

struct Event : Object {
  static constexpr HandleType kType{"aclrtEvent", ACL_ERROR_RT_INVALID_HANDLE};

  Recording latest;
};

void create_event(aclrtEvent* event) {
  aclrtEvent& result = required(event, "event");
  const Lock lock;
  current_context();
  result = add_handle(std::make_shared<Event>());
}

Recording recording_of(aclrtEvent event, std::string_view argument = "event") {
  const Lock lock;
  return lookup<Event>(event, argument).latest;
}

void wait_on_host(const Recording& recording) {
  if (recording.marker) recording.marker->wait();
  const Lock lock;
  synchronize(recording.marked);
}

std::shared_ptr<const Marker> reached_marker(aclrtEvent event, std::string_view argument) {
  std::shared_ptr<const Marker> marker = recording_of(event, argument).marker;
  if (!marker)
    throw Failure(ACL_ERROR_RT_PARAM_INVALID, "{} was never recorded: call aclrtRecordEvent first",
                  argument);
  marker->wait();
  return marker;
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
    const std::shared_ptr<Stream> marked = stream_of(stream);
    const auto turn = marked->take_turn();
    const Lock lock;
    auto& recorded = lookup<Event>(event, "event");
    recorded.latest = {marked->progress(), marked->queue().mark()};
  });
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
  return guarded(__func__, [&] {
    const Lock lock;
    const std::shared_ptr<Stream> waiting = stream_of(stream);
    const Recording& recording = lookup<Event>(event, "event").latest;
    if (recording.marker) waiting->queue().follow(*recording.marker);
    waiting->wait_for(recording.marked);
  });
}

aclError aclrtSynchronizeEvent(aclrtEvent event) {
  return guarded(__func__, [&] { wait_on_host(recording_of(event)); });
}

aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus* status) {
  return guarded(__func__, [&] {
    aclrtEventRecordedStatus& result = required(status, "status");
    const Recording recording = recording_of(event);
    const bool is_reached = !recording.marker || recording.marker->is_reached();
    if (is_reached) wait_on_host(recording);
    result = is_reached ? ACL_EVENT_RECORDED_STATUS_COMPLETE : ACL_EVENT_RECORDED_STATUS_NOT_READY;
  });
}

aclError aclrtEventElapsedTime(float* ms, aclrtEvent startEvent, aclrtEvent endEvent) {
  return guarded(__func__, [&] {
    float& result = required(ms, "ms");
    const std::shared_ptr<const Marker> start = reached_marker(startEvent, "startEvent");
    result = reached_marker(endEvent, "endEvent")->milliseconds_since(*start);
  });
}
