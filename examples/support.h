// What every aclnn program needs: a device, a stream, tensors and a launch.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <utility>
#include <vector>

#include "acl/acl.h"
#include "aclnn/acl_meta.h"

inline void check(int status) {
  if (status == ACL_SUCCESS) return;
  static_cast<void>(std::fprintf(stderr, "error %d: %s\n", status, aclGetRecentErrMsg()));
  std::abort();
}

class Device {
 public:
  Device() {
    check(aclInit(nullptr));
    check(aclrtSetDevice(0));
    check(aclrtCreateStream(&stream_));
  }
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device() {
    check(aclrtDestroyStream(stream_));
    check(aclrtResetDevice(0));
    check(aclFinalize());
  }

  /// Calls an operator's two phases, and waits for the result.
  template <class First, class Second, class... Arguments>
  void run(First first_phase, Second second_phase, const Arguments&... arguments) const {
    uint64_t workspace_size = 0;
    aclOpExecutor* executor = nullptr;
    check(first_phase(arguments..., &workspace_size, &executor));
    void* workspace = nullptr;
    if (workspace_size > 0)
      check(aclrtMalloc(&workspace, workspace_size, ACL_MEM_MALLOC_HUGE_FIRST));
    check(second_phase(workspace, workspace_size, executor, stream_));
    check(aclrtSynchronizeStream(stream_));
    if (workspace != nullptr) check(aclrtFree(workspace));
  }

 private:
  aclrtStream stream_ = nullptr;
};

/// A dense tensor in device memory. T must be the element type that `dtype` names.
template <class T>
class Tensor {
 public:
  Tensor(aclDataType dtype, const std::vector<int64_t>& shape, const std::vector<T>& values = {}) {
    for (const int64_t length : shape) count_ *= static_cast<size_t>(length);
    check(aclrtMalloc(&memory_, bytes(), ACL_MEM_MALLOC_HUGE_FIRST));
    check(aclrtMemcpy(memory_, bytes(), values.data(), values.size() * sizeof(T),
                      ACL_MEMCPY_HOST_TO_DEVICE));
    descriptor_ = aclCreateTensor(shape.data(), shape.size(), dtype, nullptr, 0, ACL_FORMAT_ND,
                                  shape.data(), shape.size(), memory_);
  }
  Tensor(const Tensor&) = delete;
  Tensor& operator=(const Tensor&) = delete;
  ~Tensor() {
    check(aclDestroyTensor(descriptor_));
    check(aclrtFree(memory_));
  }

  operator aclTensor*() const { return descriptor_; }
  /// For a list, which will destroy the descriptor.
  const aclTensor* release() {
    const aclTensor* const descriptor = descriptor_;
    descriptor_ = nullptr;
    return descriptor;
  }
  size_t bytes() const { return count_ * sizeof(T); }

  std::vector<T> to_host() const {
    std::vector<T> values(count_);
    check(aclrtMemcpy(values.data(), bytes(), memory_, bytes(), ACL_MEMCPY_DEVICE_TO_HOST));
    return values;
  }

 private:
  size_t count_ = 1;
  void* memory_ = nullptr;
  aclTensor* descriptor_ = nullptr;
};

inline std::vector<aclFloat16> to_float16(const std::vector<float>& values) {
  std::vector<aclFloat16> halves;
  halves.reserve(values.size());
  for (const float value : values) halves.push_back(aclFloatToFloat16(value));
  return halves;
}
