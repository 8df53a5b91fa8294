// What holds whether work runs at launch or later. These run on a GPU too.

#include <algorithm>
#include <bit>

#include "acl/fixture.h"

namespace foothill::testing {
namespace {

/// LeakyReLU with a slope of 2 doubles negative numbers, so each launch leaves its mark.
class AclQueues : public ::testing::Test {
 protected:
  static constexpr Index kCount = 4096;
  static constexpr std::size_t kBytes = kCount * sizeof(float);

  void SetUp() override {
    FOOTHILL_SKIP_WITHOUT(test_device());
    memory = device_memory(kBytes);
    tensor = describe({memory.get(), DType::f32, {kCount}});
    for (aclrtStream& stream : streams) require_success(aclrtCreateStream(&stream));
    for (aclrtEvent& event : events) require_success(aclrtCreateEvent(&event));
    require_success(aclrtMallocHost(reinterpret_cast<void**>(&pinned), kBytes));
    std::fill_n(pinned, kCount, -1.0F);
    require_success(aclrtMemcpyAsync(memory.get(), kBytes, pinned, kBytes,
                                     ACL_MEMCPY_HOST_TO_DEVICE, streams[0]));
  }

  void TearDown() override {
    if (IsSkipped()) return;
    for (aclrtStream stream : streams) require_success(aclrtDestroyStream(stream));
    for (aclrtEvent event : events) require_success(aclrtDestroyEvent(event));
    require_success(aclrtFreeHost(pinned));
  }

  void double_on(aclrtStream stream, int times) const {
    for (int i = 0; i < times; ++i) {
      std::uint64_t size = 0;
      aclOpExecutor* executor = nullptr;
      require_success(aclnnInplaceLeakyReluGetWorkspaceSize(tensor.get(), describe(2.0).get(),
                                                            &size, &executor));
      require_success(aclnnInplaceLeakyRelu(nullptr, 0, executor, stream));
    }
  }

  void fetch_on(aclrtStream stream) const {
    require_success(
        aclrtMemcpyAsync(pinned, kBytes, memory.get(), kBytes, ACL_MEMCPY_DEVICE_TO_HOST, stream));
  }

  bool all_are(float value) const { return std::count(pinned, pinned + kCount, value) == kCount; }

  std::shared_ptr<std::byte> memory;
  std::shared_ptr<aclTensor> tensor;
  std::array<aclrtStream, 2> streams{};
  std::array<aclrtEvent, 2> events{};
  float* pinned = nullptr;
};

TEST_F(AclQueues, AnEventJoinsTwoStreams) {
  double_on(streams[0], 50);
  require_success(aclrtRecordEvent(events[0], streams[0]));
  require_success(aclrtStreamWaitEvent(streams[1], events[0]));
  double_on(streams[1], 2);
  fetch_on(streams[1]);
  require_success(aclrtSynchronizeStream(streams[1]));
  EXPECT_TRUE(all_are(-0x1p52F));
}

TEST_F(AclQueues, AQuerySaysCompleteOnlyOnceTheWorkIs) {
  double_on(streams[0], 20);
  fetch_on(streams[0]);
  for (auto status = ACL_STREAM_STATUS_NOT_READY; status != ACL_STREAM_STATUS_COMPLETE;)
    require_success(aclrtStreamQuery(streams[0], &status));
  EXPECT_TRUE(all_are(-0x1p20F));

  double_on(streams[0], 20);
  fetch_on(streams[0]);
  require_success(aclrtRecordEvent(events[0], streams[0]));
  for (auto status = ACL_EVENT_RECORDED_STATUS_NOT_READY;
       status != ACL_EVENT_RECORDED_STATUS_COMPLETE;)
    require_success(aclrtQueryEventStatus(events[0], &status));
  EXPECT_TRUE(all_are(-0x1p40F));
}

TEST_F(AclQueues, EventsTimeTheWorkBetweenThem) {
  require_success(aclrtRecordEvent(events[0], streams[0]));
  double_on(streams[0], 3);
  fetch_on(streams[0]);
  require_success(aclrtRecordEvent(events[1], streams[0]));
  require_success(aclrtSynchronizeEvent(events[1]));
  EXPECT_TRUE(all_are(-8));
  float milliseconds = 0;
  require_success(aclrtEventElapsedTime(&milliseconds, events[0], events[1]));
  EXPECT_GT(milliseconds, 0);
}

TEST_F(AclQueues, SynchronousTransfersComeAfterAllWork) {
  double_on(streams[0], 30);
  require_success(aclrtMemset(memory.get(), kBytes, 0, sizeof(float)));
  std::array<float, 2> first{1, 1};
  require_success(aclrtMemcpy(first.data(), sizeof first, memory.get(), sizeof first,
                              ACL_MEMCPY_DEVICE_TO_HOST));
  EXPECT_EQ(first, (std::array{0.0F, -0x1p30F}));
}

TEST_F(AclQueues, ACopyMayOverlapItself) {
  std::array<std::int32_t, 4> values{1, 2, 3, 4};
  require_success(
      aclrtMemcpy(memory.get(), kBytes, values.data(), sizeof values, ACL_MEMCPY_HOST_TO_DEVICE));
  require_success(aclrtMemcpy(memory.get() + 4, 12, memory.get(), 12, ACL_MEMCPY_DEVICE_TO_DEVICE));
  require_success(aclrtMemcpy(values.data(), sizeof values, memory.get(), sizeof values,
                              ACL_MEMCPY_DEVICE_TO_HOST));
  EXPECT_EQ(values, (std::array{1, 1, 2, 3}));
}

TEST_F(AclQueues, FillsKeepTheirPlaceInAStream) {
  require_success(aclrtMemsetAsync(memory.get(), kBytes, 0, kBytes, streams[0]));
  fetch_on(streams[0]);
  require_success(aclrtSynchronizeDevice());
  EXPECT_TRUE(all_are(0));
  require_success(aclrtMemset(pinned, kBytes, 0x40, kBytes));
  EXPECT_TRUE(all_are(std::bit_cast<float>(0x40404040)));
}

TEST_F(AclQueues, MemoryThatIsFreedOrTooLargeIsRefused) {
  std::size_t free = 0;
  std::size_t total = 0;
  require_success(aclrtGetMemInfo(ACL_HBM_MEM, &free, &total));
  EXPECT_LT(free, total);
  void* block = nullptr;
  EXPECT_TRUE(fails(aclrtMalloc(&block, total + 1, ACL_MEM_MALLOC_HUGE_FIRST), 207001, {" bytes"}));
  double_on(streams[0], 1);
  void* const address = memory.get();
  memory.reset();
  EXPECT_TRUE(fails(aclrtMemset(address, 4, 0, 4), 107000, {"was freed"}));
}

}  // namespace
}  // namespace foothill::testing
