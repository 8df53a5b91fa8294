// Makes runtime calls in any order, with handles that are live, stale, null or of another kind.

#include <cstring>

#include "aclnnop/aclnn_leaky_relu.h"
#include "fuzz/choices.h"

namespace foothill::testing {
namespace {

constexpr std::size_t kHostBytes = 256;

class Program {
 public:
  explicit Program(Choices& choices) : c_(choices) { require_success(aclrtSetDevice(0)); }
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  ~Program() {
    for (void* const each : handles_) {
      aclDestroyAclOpExecutor(static_cast<aclOpExecutor*>(each));
      aclDestroyTensor(static_cast<aclTensor*>(each));
      aclrtDestroyEvent(each);
      aclrtDestroyStream(each);
      aclrtDestroyContext(each);
    }
    for (const auto& [address, bytes] : blocks_) {
      if (aclrtFree(address) != ACL_SUCCESS) aclrtFreeHost(address);
    }
    aclrtResetDeviceForce(0);
    aclGetRecentErrMsg();
  }

  /// Each argument is chosen in a statement of its own, so that every compiler has one order.
  int step() {
    void* const a = handle();
    void* const b = handle();
    switch (c_.below(24)) {
      case 0: return allocate(false);
      case 1: return allocate(true);
      case 2: return aclrtFree(memory().address);
      case 3: return aclrtFreeHost(memory().address);
      case 4: return transfer(a);
      case 5: return aclrtCreateStream(&fresh());
      case 6: return aclrtDestroyStream(a);
      case 7: return aclrtSynchronizeStream(a);
      case 8: return aclrtCreateEventWithFlag(&fresh(), static_cast<std::uint32_t>(c_.number()));
      case 9: return aclrtDestroyEvent(a);
      case 10: return aclrtRecordEvent(a, b);
      case 11: return aclrtStreamWaitEvent(a, b);
      case 12: return c_.flag() ? aclrtSynchronizeEvent(a) : aclrtEventElapsedTime(&time_, a, b);
      case 13: return aclrtCreateContext(&fresh(), device());
      case 14: return c_.flag() ? aclrtDestroyContext(a) : aclrtSetCurrentContext(a);
      case 15: return c_.flag() ? aclrtSetDevice(device()) : aclrtResetDevice(device());
      case 16: return c_.flag() ? aclrtGetCurrentContext(&fresh()) : aclrtSynchronizeDevice();
      case 17: return describe_tensor();
      case 18: return aclDestroyTensor(static_cast<aclTensor*>(a));
      case 19: return plan(static_cast<aclTensor*>(a), static_cast<aclTensor*>(b));
      case 20: return aclnnLeakyRelu(nullptr, 0, static_cast<aclOpExecutor*>(a), b);
      case 21: return aclSetAclOpExecutorRepeatable(static_cast<aclOpExecutor*>(a));
      case 22: return aclDestroyAclOpExecutor(static_cast<aclOpExecutor*>(a));
      default: {
        const auto index = static_cast<std::size_t>(c_.number());
        return aclSetTensorAddr(static_cast<aclOpExecutor*>(a), index, static_cast<aclTensor*>(b),
                                memory().address);
      }
    }
  }

 private:
  struct Block {
    std::byte* address;
    std::size_t bytes;
  };

  void*& fresh() { return handles_.emplace_back(); }
  void* handle() { return handles_[handles_.size() - 1 - c_.below(handles_.size())]; }
  std::int32_t device() { return c_.rarely() ? static_cast<std::int32_t>(c_.number()) : 0; }

  /// Small, or more than any machine has.
  std::size_t size() {
    const auto bytes = static_cast<std::size_t>(c_.number());
    return bytes > 65536 && bytes < std::size_t{1} << 48 ? bytes << 20 : bytes;
  }

  Block memory() {
    if (blocks_.empty() || c_.rarely()) return {c_.flag() ? nullptr : host_.data(), kHostBytes};
    const Block block = c_.one_of(blocks_);
    const std::size_t offset = c_.rarely() ? c_.below(block.bytes + 1) : 0;
    return {block.address + offset, block.bytes - offset};
  }

  int allocate(bool on_host) {
    void* address = nullptr;
    const std::size_t bytes = size();
    const int status = on_host ? aclrtMallocHost(&address, bytes)
                               : aclrtMalloc(&address, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
    if (status == ACL_SUCCESS) blocks_.push_back({static_cast<std::byte*>(address), bytes});
    return status;
  }

  int transfer(aclrtStream stream) {
    std::byte* const to = memory().address;
    const std::byte* const from = memory().address;
    const std::size_t capacity = size();
    std::size_t count = size();
    // The runtime cannot know where the program's own memory ends.
    if (to == host_.data() || from == host_.data()) count = std::min(count, kHostBytes);
    const auto kind = static_cast<aclrtMemcpyKind>(c_.below(9));
    switch (c_.below(4)) {
      case 0: return aclrtMemcpy(to, capacity, from, count, kind);
      case 1: return aclrtMemcpyAsync(to, capacity, from, count, kind, stream);
      case 2: return aclrtMemset(to, capacity, 1, count);
      default: return aclrtMemsetAsync(to, capacity, 1, count, stream);
    }
  }

  int describe_tensor() {
    const Index length = c_.number();
    fresh() = aclCreateTensor(&length, 1, ACL_FLOAT, nullptr, 0, ACL_FORMAT_ND, &length, 1,
                              memory().address);
    return handles_.back() == nullptr ? ACL_ERROR_INVALID_PARAM : ACL_SUCCESS;
  }

  int plan(const aclTensor* x, aclTensor* out) {
    std::uint64_t bytes = 0;
    aclOpExecutor* executor = nullptr;
    const int status =
        aclnnLeakyReluGetWorkspaceSize(x, describe(0.5).get(), out, &bytes, &executor);
    fresh() = executor;
    return status;
  }

  Choices& c_;
  std::vector<void*> handles_{nullptr};
  std::vector<Block> blocks_;
  std::array<std::byte, kHostBytes> host_{};
  float time_ = 0;
};

}  // namespace

int fuzz_runtime(Choices choices) {
  Program program(choices);
  int accepted = 0;
  while (choices.has_more()) {
    const int status = program.step();
    const bool has_message = std::strlen(aclGetRecentErrMsg()) > 0;
    if (has_message != (status != ACL_SUCCESS) || status == ACL_ERROR_INTERNAL_ERROR)
      throw Mismatch(
          fmt::format("status {} came {} a message", status, has_message ? "with" : "without"));
    accepted += status == ACL_SUCCESS ? 1 : 0;
  }
  return accepted;
}

}  // namespace foothill::testing
