// Devices and their contexts.

#include "acl/runtime/context.h"

#include <map>
#include <vector>

#include "acl/acl_rt.h"
#include "acl/runtime/chip.h"

namespace foothill::acl {
namespace {

/// A device that some thread has set.
struct Device {
  std::uint64_t references = 0;
  aclrtContext default_context = nullptr;
};

using Devices = std::map<int, Device>;

/// A thread that set a device follows its default context, even if that is freed and made again.
struct Selection {
  int device = -1;
  aclrtContext created_context = nullptr;
};

thread_local Selection selected;

void check_device(int32_t id, std::string_view argument = "deviceId") {
  const int count = chip().device_count;
  if (count == 0)
    throw Failure(ACL_ERROR_RT_NO_DEVICE,
                  "ASCEND_RT_VISIBLE_DEVICES lists no device, but must list one");
  if (id < 0 || id >= count) {
    throw Failure(ACL_ERROR_RT_INVALID_DEVICEID,
                  "{} is {}, but must be 0 to {}; list more ids in ASCEND_RT_VISIBLE_DEVICES for "
                  "more devices",
                  argument, id, count - 1);
  }
}

aclrtContext default_context(int device) {
  const auto found = immortal<Devices>().find(device);
  return found == immortal<Devices>().end() ? nullptr : found->second.default_context;
}

aclrtContext create_context(int device) {
  const auto context = std::make_shared<Context>();
  context->device = device;
  context->handle = add_handle(context);
  context->default_stream = std::make_shared<Stream>(context->handle);
  return context->handle;
}

using Streams = std::vector<std::shared_ptr<Stream>>;

Streams streams_of(const Context& context) {
  Streams all{context.default_stream};
  for (aclrtStream stream : context.streams) all.push_back(share<Stream>(stream, "stream"));
  return all;
}

Streams remove_context(aclrtContext handle) {
  const auto& context = lookup<Context>(handle, "context");
  Streams all = streams_of(context);
  for (aclrtStream stream : context.streams) remove_handle(stream);
  remove_handle(handle);
  return all;
}

/// Waits for the streams that `collect` finds while holding the Lock.
template <class Collect>
void drain(const Collect& collect) {
  Streams streams;
  {
    const Lock lock;
    streams = collect();
  }
  for (const std::shared_ptr<Stream>& stream : streams) synchronize(*stream);
}

void reset_device(int32_t id, bool force) {
  check_device(id);
  drain([&]() -> Streams {
    auto& devices = immortal<Devices>();
    const auto found = devices.find(id);
    if (found == devices.end() || (--found->second.references > 0 && !force)) return {};
    return remove_context(devices.extract(found).mapped().default_context);
  });
}

}  // namespace

const HandleType Context::kType{"aclrtContext", ACL_ERROR_RT_INVALID_HANDLE};

Context& current_context() {
  auto* const context =
      try_lookup<Context>(selected.created_context != nullptr ? selected.created_context
                                                              : default_context(selected.device));
  if (context == nullptr) {
    throw Failure(ACL_ERROR_RT_CONTEXT_NULL,
                  "this thread has no context: call aclrtSetDevice first");
  }
  return *context;
}

}  // namespace foothill::acl

using namespace foothill::acl;

aclError aclrtGetDeviceCount(uint32_t* count) {
  return guarded(__func__,
                 [&] { required(count, "count") = static_cast<uint32_t>(chip().device_count); });
}

aclError aclrtSetDevice(int32_t deviceId) {
  return guarded(__func__, [&] {
    check_device(deviceId);
    const Lock lock;
    if (default_context(deviceId) == nullptr)
      immortal<Devices>()[deviceId].default_context = create_context(deviceId);
    ++immortal<Devices>()[deviceId].references;
    selected = {.device = deviceId};
  });
}

aclError aclrtResetDevice(int32_t deviceId) {
  return guarded(__func__, [&] { reset_device(deviceId, false); });
}

aclError aclrtResetDeviceForce(int32_t deviceId) {
  return guarded(__func__, [&] { reset_device(deviceId, true); });
}

aclError aclrtGetDevice(int32_t* deviceId) {
  return guarded(__func__, [&] {
    int32_t& result = required(deviceId, "deviceId");
    const Lock lock;
    result = current_context().device;
  });
}

aclError aclrtSynchronizeDevice() {
  return guarded(__func__, [] { drain([] { return streams_of(current_context()); }); });
}

aclError aclrtGetRunMode(aclrtRunMode* runMode) {
  return guarded(__func__, [&] { required(runMode, "runMode") = ACL_HOST; });
}

aclError aclrtDeviceCanAccessPeer(int32_t* canAccessPeer, int32_t deviceId, int32_t peerDeviceId) {
  return guarded(__func__, [&] {
    check_device(deviceId);
    check_device(peerDeviceId, "peerDeviceId");
    required(canAccessPeer, "canAccessPeer") = deviceId == peerDeviceId ? 0 : 1;
  });
}

aclError aclrtDeviceEnablePeerAccess(int32_t peerDeviceId, uint32_t flags) {
  return guarded(__func__, [&] {
    check_device(peerDeviceId, "peerDeviceId");
    if (flags != 0) throw Failure(ACL_ERROR_RT_PARAM_INVALID, "flags is {}, but must be 0", flags);
    const Lock lock;
    if (current_context().device == peerDeviceId) {
      throw Failure(ACL_ERROR_RT_PARAM_INVALID,
                    "peerDeviceId is {}, but must not be the current device", peerDeviceId);
    }
  });
}

aclError aclrtCreateContext(aclrtContext* context, int32_t deviceId) {
  return guarded(__func__, [&] {
    aclrtContext& result = required(context, "context");
    check_device(deviceId);
    const Lock lock;
    result = create_context(deviceId);
    selected = {deviceId, result};
  });
}

aclError aclrtDestroyContext(aclrtContext context) {
  return guarded(__func__, [&] {
    drain([&] {
      if (context == default_context(lookup<Context>(context, "context").device)) {
        throw Failure(ACL_ERROR_INVALID_PARAM,
                      "context is a device's default one, which only aclrtResetDevice frees");
      }
      if (selected.created_context == context) selected.created_context = nullptr;
      return remove_context(context);
    });
  });
}

aclError aclrtSetCurrentContext(aclrtContext context) {
  return guarded(__func__, [&] {
    const Lock lock;
    selected = {lookup<Context>(context, "context").device, context};
  });
}

aclError aclrtGetCurrentContext(aclrtContext* context) {
  return guarded(__func__, [&] {
    aclrtContext& result = required(context, "context");
    const Lock lock;
    result = current_context().handle;
  });
}
