#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "cuda/runtime.h"

namespace foothill::cuda {
namespace {

constexpr int kLeastMajor = 8;

/// The runtime has no calls for a thread's context.
struct Contexts {
  template <class Function>
  static Function* find(const char* name) {
    void* function = nullptr;
    check(cudaGetDriverEntryPointByVersion(name, &function, CUDART_VERSION, cudaEnableDefault,
                                           nullptr),
          name);
    return reinterpret_cast<Function*>(function);
  }

  int (*get)(void**) = find<int(void**)>("cuCtxGetCurrent");
  int (*set)(void*) = find<int(void*)>("cuCtxSetCurrent");
};

const Contexts& contexts() {
  static const Contexts found;
  return found;
}

/// What the driver said when it was first asked.
struct Inventory {
  cudaError_t status;
  std::vector<Gpu> gpus;
};

Inventory take_inventory() {
  int count = 0;
  Inventory found{cudaGetDeviceCount(&count), {}};
  for (int device = 0; found.status == cudaSuccess && device < count; ++device) {
    const auto attribute = [device](cudaDeviceAttr which) {
      int value = 0;
      check(cudaDeviceGetAttribute(&value, which, device), "cudaDeviceGetAttribute");
      return value;
    };
    found.gpus.push_back({attribute(cudaDevAttrMultiProcessorCount),
                          attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin),
                          attribute(cudaDevAttrComputeCapabilityMajor)});
  }
  return found;
}

const Inventory& inventory() {
  static const auto* const found = new Inventory(take_inventory());
  return *found;
}

bool is_capturing() {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  check(cudaStreamIsCapturing(settings().stream, &status), "cudaStreamIsCapturing");
  return status != cudaStreamCaptureStatusNone;
}

}  // namespace

int toolkit_release() { return CUDART_VERSION / 1000; }

int device_count() { return static_cast<int>(inventory().gpus.size()); }

void require_device() {
  if (device_count() > 0) return;
  const cudaError_t status = inventory().status;
  throw Failure(
      status == cudaErrorInsufficientDriver
          ? fmt::format("a GPU was asked for, but this machine has no NVIDIA driver for CUDA {}",
                        toolkit_release())
          : fmt::format("a GPU was asked for, but this machine has none to use: {}",
                        cudaGetErrorString(status)));
}

int current_device() {
  require_device();
  int device = 0;
  check(cudaGetDevice(&device), "cudaGetDevice");
  return device;
}

void* enter_device(int device) {
  if (device < 0 || device >= device_count())
    Contract("cuda::Scope")
        .refuse("device is {}, but must be 0 to {}, or -1 for the current one", device,
                device_count() - 1);
  void* before = nullptr;
  contexts().get(&before);
  check(cudaSetDevice(device), "cudaSetDevice");
  return before;
}

// NOLINTNEXTLINE(bugprone-exception-escape): enter_device has already found the functions.
void restore_context(void* context) noexcept { contexts().set(context); }

const Gpu& gpu() {
  const int device = current_device();
  const Gpu& found = inventory().gpus[device];
  if (found.major < kLeastMajor) {
    throw Failure(fmt::format("GPU {} has compute capability {}, but must have {} or later", device,
                              found.major, kLeastMajor));
  }
  return found;
}

bool can_reach(const void* address) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, address), "cudaPointerGetAttributes");
  if (attributes.type == cudaMemoryTypeDevice) return attributes.device == current_device();
  // Memory that a graph allocates does not exist until the graph runs.
  return attributes.type != cudaMemoryTypeUnregistered || is_capturing();
}

std::byte* allocate(std::size_t bytes) {
  require_device();
  void* memory = nullptr;
  if (const cudaError_t status = cudaMallocAsync(&memory, bytes, settings().stream);
      status != cudaSuccess)
    check(status, fmt::format("allocating a workspace of {} bytes", bytes));
  return static_cast<std::byte*>(memory);
}

void release(std::byte* memory, Stream stream) noexcept { cudaFreeAsync(memory, stream); }

void fill_zeros(void* address, Index bytes) {
  check(cudaMemsetAsync(address, 0, static_cast<std::size_t>(bytes), settings().stream),
        "cudaMemsetAsync");
}

HostIntegers::HostIntegers(const Contract& op, std::string_view name, const Integers& integers,
                           const std::byte* address)
    : data_(address) {
  if (integers.device == Device::cpu || integers.count == 0) return;
  if (is_capturing())
    op.refuse("{} is on the GPU, where it cannot be checked while the stream is being captured",
              name);
  const Index reach = bytes_of((integers.count - 1) * integers.stride, integers.dtype);
  const Index begin = std::min<Index>(reach, 0);
  copy_.resize(static_cast<std::size_t>(std::abs(reach) + bytes_of(1, integers.dtype)));
  check(cudaMemcpyAsync(copy_.data(), address + begin, copy_.size(), cudaMemcpyDefault,
                        settings().stream),
        "cudaMemcpyAsync");
  check(cudaStreamSynchronize(settings().stream), "cudaStreamSynchronize");
  data_ = copy_.data() - begin;
}

}  // namespace foothill::cuda
