#include "acl/runtime/backend.h"

#include <algorithm>
#include <span>

#include "acl/runtime/lock.h"
#include "cuda/runtime.h"
#include "foothill/workspace.h"

namespace foothill::acl {
namespace {

using cuda::check;

bool is_done(cudaError_t status, std::string_view call) {
  if (status != cudaErrorNotReady) check(status, call);
  return status == cudaSuccess;
}

class GpuMarker final : public Marker {
 public:
  GpuMarker() { check(cudaEventCreate(&event_), "cudaEventCreate"); }
  ~GpuMarker() override { cudaEventDestroy(event_); }

  static cudaEvent_t event_of(const Marker& marker) {
    return static_cast<const GpuMarker&>(marker).event_;
  }

  bool is_reached() const override { return is_done(cudaEventQuery(event_), "cudaEventQuery"); }
  void wait() const override { check(cudaEventSynchronize(event_), "cudaEventSynchronize"); }
  float milliseconds_since(const Marker& start) const override {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, event_of(start), event_), "cudaEventElapsedTime");
    return milliseconds;
  }

 private:
  cudaEvent_t event_ = nullptr;
};

class GpuQueue final : public Queue {
 public:
  GpuQueue() {
    check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
  }
  ~GpuQueue() override { cudaStreamDestroy(stream_); }

  bool is_idle() const override { return is_done(cudaStreamQuery(stream_), "cudaStreamQuery"); }
  void wait() const override { check(cudaStreamSynchronize(stream_), "cudaStreamSynchronize"); }

  std::shared_ptr<const Marker> mark() override {
    const auto marker = std::make_shared<GpuMarker>();
    check(cudaEventRecord(GpuMarker::event_of(*marker), stream_), "cudaEventRecord");
    return marker;
  }

  void follow(const Marker& marker) override {
    check(cudaStreamWaitEvent(stream_, GpuMarker::event_of(marker)), "cudaStreamWaitEvent");
  }
  void copy(void* to, const void* from, std::size_t bytes) override {
    const auto [low, high] =
        std::minmax({reinterpret_cast<std::uintptr_t>(to), reinterpret_cast<std::uintptr_t>(from)});
    if (high - low >= bytes) return copy_apart(to, from, bytes);
    // They overlap, which the CPU's copies allow and CUDA's do not.
    const cuda::Scope scope(settings());
    const Workspace between(bytes, Device::cuda);
    copy_apart(std::span<std::byte>(between).data(), from, bytes);
    copy_apart(to, std::span<std::byte>(between).data(), bytes);
  }
  void fill(void* to, int value, std::size_t bytes) override {
    check(cudaMemsetAsync(to, value, bytes, stream_), "cudaMemsetAsync");
  }
  cuda::Settings settings() const override { return {.stream = stream_}; }

 private:
  void copy_apart(void* to, const void* from, std::size_t bytes) const {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_), "cudaMemcpyAsync");
  }

  cudaStream_t stream_ = nullptr;
};

class GpuBackend final : public Backend {
 public:
  Device device() const override { return Device::cuda; }
  std::unique_ptr<Queue> make_queue() const override { return std::make_unique<GpuQueue>(); }
  void wait() const override { check(cudaDeviceSynchronize(), "cudaDeviceSynchronize"); }

  Memory memory(Place place, std::size_t held) const override {
    if (place == Place::pinned_host) return cpu_backend().memory(place, held);
    Memory found{};
    check(cudaMemGetInfo(&found.free, &found.total), "cudaMemGetInfo");
    return found;
  }

  std::byte* allocate(std::size_t& bytes, Place place) const override {
    void* memory = nullptr;
    const cudaError_t status = place == Place::device
                                   ? cudaMalloc(&memory, bytes)
                                   : cudaHostAlloc(&memory, bytes, cudaHostAllocPortable);
    if (status == cudaErrorMemoryAllocation) return nullptr;
    check(status, place == Place::device ? "cudaMalloc" : "cudaHostAlloc");
    return static_cast<std::byte*>(memory);
  }

  /// CUDA cannot keep addresses without their memory.
  void retire(std::byte* /*address*/, std::size_t /*bytes*/) const override {}
  void release(std::byte* address, std::size_t /*bytes*/, Place place) const noexcept override {
    place == Place::device ? cudaFree(address) : cudaFreeHost(address);
  }
  std::size_t most_retired_bytes() const override { return std::size_t{256} << 20; }
};

}  // namespace

const Backend& gpu_backend() { return immortal<GpuBackend>(); }

}  // namespace foothill::acl
