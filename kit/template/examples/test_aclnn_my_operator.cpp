// Calls the operator as a program for an NPU does, and checks the result.

#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

#include "acl/acl.h"
#include "aclnn_my_operator.h"

namespace {

void Check(int status) {
  if (status == ACL_SUCCESS) return;
  static_cast<void>(std::fprintf(stderr, "error %d: %s\n", status, aclGetRecentErrMsg()));
  std::abort();
}

}  // namespace

int main() {
  const std::vector<int64_t> shape{8, 2048};
  const float slope = 0.25F;
  std::vector<float> input(shape[0] * shape[1]);
  std::vector<float> output(input.size());
  std::iota(input.begin(), input.end(), -8000.0F);
  const size_t bytes = input.size() * sizeof(float);

  aclrtStream stream = nullptr;
  Check(aclInit(nullptr));
  Check(aclrtSetDevice(0));
  Check(aclrtCreateStream(&stream));

  void* xMemory = nullptr;
  void* yMemory = nullptr;
  Check(aclrtMalloc(&xMemory, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
  Check(aclrtMalloc(&yMemory, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
  Check(aclrtMemcpy(xMemory, bytes, input.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE));
  const auto describe = [&](void* memory) {
    return aclCreateTensor(shape.data(), shape.size(), ACL_FLOAT, nullptr, 0, ACL_FORMAT_ND,
                           shape.data(), shape.size(), memory);
  };
  const aclTensor* x = describe(xMemory);
  const aclTensor* y = describe(yMemory);

  uint64_t workspaceSize = 0;
  aclOpExecutor* executor = nullptr;
  void* workspace = nullptr;
  Check(aclnnMyOperatorGetWorkspaceSize(x, slope, y, &workspaceSize, &executor));
  if (workspaceSize > 0) Check(aclrtMalloc(&workspace, workspaceSize, ACL_MEM_MALLOC_HUGE_FIRST));
  Check(aclnnMyOperator(workspace, workspaceSize, executor, stream));
  Check(aclrtSynchronizeStream(stream));
  Check(aclrtMemcpy(output.data(), bytes, yMemory, bytes, ACL_MEMCPY_DEVICE_TO_HOST));

  size_t wrong = 0;
  for (size_t i = 0; i < input.size(); ++i)
    wrong += output[i] == (input[i] >= 0 ? input[i] : input[i] * slope) ? 0 : 1;
  std::printf("%zu of %zu elements are wrong\n", wrong, input.size());

  Check(aclDestroyTensor(x));
  Check(aclDestroyTensor(y));
  Check(aclrtFree(xMemory));
  Check(aclrtFree(yMemory));
  if (workspace != nullptr) Check(aclrtFree(workspace));
  Check(aclrtDestroyStream(stream));
  Check(aclrtResetDevice(0));
  Check(aclFinalize());
  return wrong == 0 ? 0 : 1;
}
