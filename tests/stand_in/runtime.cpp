#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "cuda_runtime.h"

struct CUstream_st {
  std::deque<std::function<void()>> work;

  void advance() {
    if (work.empty()) return;
    const std::function<void()> next = std::move(work.front());
    work.pop_front();
    next();
  }
  void drain() {
    while (!work.empty()) advance();
  }
};

/// One recording of an event.
struct Mark {
  cudaStream_t stream;
  std::optional<std::chrono::steady_clock::time_point> time;

  void reach() const {
    while (!time) stream->advance();
  }
};

struct CUevent_st {
  std::shared_ptr<Mark> mark;
};

namespace {

constexpr int kMostSharedBytes = 163 << 10;
constexpr std::size_t kDefaultSharedBytes = 48 << 10;
constexpr std::size_t kMemoryBytes = std::size_t{4} << 30;

/// There are two devices, which differ only in whose memory is whose.
constexpr std::array kContexts{0, 1};
thread_local const int* context = nullptr;

int current_device() { return context == nullptr ? 0 : *context; }

struct Allocation {
  std::size_t bytes;
  int device;
};

struct Gpu {
  std::recursive_mutex mutex;
  CUstream_st null_stream;
  std::vector<cudaStream_t> streams{&null_stream};
  std::map<const void*, Allocation, std::greater<>> allocations;
  std::map<const void*, std::size_t> allowed_shared_bytes;

  CUstream_st& stream(cudaStream_t handle) { return handle == nullptr ? null_stream : *handle; }

  bool holds(const void* address) const {
    const auto found = allocations.lower_bound(address);
    return found != allocations.end() &&
           address < static_cast<const std::byte*>(found->first) + found->second.bytes;
  }

  void release(void* memory) {
    allocations.erase(memory);
    std::free(memory);
  }
};

Gpu& the_gpu() {
  static auto* const gpu = new Gpu();
  return *gpu;
}

/// Calls `body(gpu)` under the lock. A body that gives no status succeeds.
template <class Body>
cudaError_t with_gpu(const Body& body) {
  Gpu& gpu = the_gpu();
  const std::scoped_lock lock(gpu.mutex);
  if constexpr (std::is_void_v<decltype(body(gpu))>) {
    body(gpu);
    return cudaSuccess;
  } else {
    return body(gpu);
  }
}

template <class T>
cudaError_t give(T* result, T value) {
  *result = value;
  return cudaSuccess;
}

}  // namespace

void stand_in::enqueue(cudaStream_t stream, std::function<void()> work) {
  with_gpu([&](Gpu& gpu) { gpu.stream(stream).work.push_back(std::move(work)); });
}

cudaError_t stand_in::allow_shared_bytes(const void* kernel, int bytes) {
  if (bytes > kMostSharedBytes) return cudaErrorInvalidValue;
  return with_gpu([&](Gpu& gpu) { gpu.allowed_shared_bytes[kernel] = bytes; });
}

cudaError_t stand_in::launch(const cudaLaunchConfig_t& config, const void* kernel,
                             std::function<void()> thread) {
  const Shape shape{config.gridDim.x, config.blockDim.x, config.dynamicSmemBytes,
                    config.numAttrs > 0 && config.attrs->id == cudaLaunchAttributeCooperative};
  return with_gpu([&](Gpu& gpu) {
    if (shape.blocks == 0 || shape.threads == 0 || shape.threads > 1024 ||
        shape.threads % kLanes != 0 ||
        shape.shared_bytes > std::max(kDefaultSharedBytes, gpu.allowed_shared_bytes[kernel]) ||
        (shape.together && shape.blocks > kMultiprocessors))
      return cudaErrorInvalidValue;
    enqueue(config.stream, [shape, thread = std::move(thread)] { run_grid(shape, thread); });
    return cudaSuccess;
  });
}

const char* cudaGetErrorString(cudaError_t status) {
  return std::array{"no error", "invalid argument", "out of memory", "device not ready"}.at(status);
}

cudaError_t cudaGetDeviceCount(int* count) {
  return give(count, static_cast<int>(kContexts.size()));
}
cudaError_t cudaGetDevice(int* device) { return give(device, current_device()); }
cudaError_t cudaSetDevice(int device) { return give(&context, &kContexts.at(device)); }

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function,
                                             unsigned /*version*/, unsigned /*flags*/,
                                             std::nullptr_t /*outcome*/) {
  const auto get =
      +[](void** result) -> int { return give<void*>(result, const_cast<int*>(context)); };
  const auto set =
      +[](void* wanted) -> int { return give<const int*>(&context, static_cast<int*>(wanted)); };
  return give(function, std::string_view(name) == "cuCtxGetCurrent" ? reinterpret_cast<void*>(get)
                                                                    : reinterpret_cast<void*>(set));
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int /*device*/) {
  return give(value, std::array{stand_in::kMultiprocessors, kMostSharedBytes, 8}.at(which));
}

cudaError_t cudaDeviceSynchronize() {
  return with_gpu([](Gpu& gpu) { std::ranges::for_each(gpu.streams, &CUstream_st::drain); });
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  if (bytes > kMemoryBytes || posix_memalign(memory, 256, bytes) != 0)
    return cudaErrorMemoryAllocation;
  std::memset(*memory, 0xFF, bytes);
  return with_gpu([&](Gpu& gpu) { gpu.allocations[*memory] = {bytes, current_device()}; });
}

cudaError_t cudaFree(void* memory) {
  cudaDeviceSynchronize();
  return with_gpu([&](Gpu& gpu) { gpu.release(memory); });
}

cudaError_t cudaHostAlloc(void** memory, std::size_t bytes, unsigned /*flags*/) {
  return cudaMalloc(memory, bytes);
}
cudaError_t cudaFreeHost(void* memory) { return cudaFree(memory); }
cudaError_t cudaMallocAsync(void** memory, std::size_t bytes, cudaStream_t /*stream*/) {
  return cudaMalloc(memory, bytes);
}

cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream) {
  return with_gpu(
      [&](Gpu& gpu) { stand_in::enqueue(stream, [&gpu, memory] { gpu.release(memory); }); });
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  *free = *total = kMemoryBytes;
  return with_gpu([&](Gpu& gpu) {
    for (const auto& [address, allocation] : gpu.allocations) *free -= allocation.bytes;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
  return with_gpu([&](Gpu& gpu) {
    *attributes = {};
    if (gpu.holds(address))
      *attributes = {cudaMemoryTypeDevice, gpu.allocations.lower_bound(address)->second.device};
  });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind /*kind*/,
                            cudaStream_t stream) {
  return with_gpu([&](Gpu& gpu) {
    // CUDA leaves a copy that overlaps itself undefined.
    if (std::cmp_less(
            std::abs(reinterpret_cast<std::intptr_t>(to) - reinterpret_cast<std::intptr_t>(from)),
            bytes))
      std::abort();
    // Ordinary host memory is read, or written, before the call returns.
    const auto* const source = static_cast<const std::byte*>(from);
    std::vector<std::byte> staged(source, source + (gpu.holds(from) ? 0 : bytes));
    stand_in::enqueue(stream, [=, staged = std::move(staged)] {
      std::memcpy(to, staged.empty() ? from : staged.data(), bytes);
    });
    if (!gpu.holds(to)) gpu.stream(stream).drain();
  });
}

cudaError_t cudaMemsetAsync(void* to, int value, std::size_t bytes, cudaStream_t stream) {
  stand_in::enqueue(stream, [=] { std::memset(to, value, bytes); });
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return with_gpu([&](Gpu& gpu) { gpu.streams.push_back(*stream = new CUstream_st()); });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return with_gpu([&](Gpu& gpu) {
    stream->drain();
    std::erase(gpu.streams, stream);
    delete stream;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return with_gpu([&](Gpu& gpu) { gpu.stream(stream).drain(); });
}

/// Each query that finds work does some of it, so that a program which polls gets on.
cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return with_gpu([&](Gpu& gpu) {
    const bool is_idle = gpu.stream(stream).work.empty();
    gpu.stream(stream).advance();
    return is_idle ? cudaSuccess : cudaErrorNotReady;
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t /*stream*/, cudaStreamCaptureStatus* status) {
  return give(status, cudaStreamCaptureStatusNone);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event) {
  return with_gpu([&](Gpu& /*gpu*/) {
    if (event->mark) stand_in::enqueue(stream, [mark = event->mark] { mark->reach(); });
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return give(event, new CUevent_st()); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return with_gpu([&](Gpu& gpu) {
    event->mark = std::make_shared<Mark>(Mark{&gpu.stream(stream), {}});
    stand_in::enqueue(stream,
                      [mark = event->mark] { mark->time = std::chrono::steady_clock::now(); });
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return with_gpu([&](Gpu& /*gpu*/) {
    if (event->mark) event->mark->reach();
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return with_gpu([&](Gpu& /*gpu*/) {
    if (!event->mark || event->mark->time) return cudaSuccess;
    event->mark->stream->advance();
    return cudaErrorNotReady;
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return with_gpu([&](Gpu& /*gpu*/) {
    if (!start->mark || !end->mark) return cudaErrorInvalidValue;
    const auto& first = start->mark->time;
    const auto& last = end->mark->time;
    return first && last ? give(milliseconds,
                                std::chrono::duration<float, std::milli>(*last - *first).count())
                         : cudaErrorNotReady;
  });
}
