// Devices, contexts, streams, events and messages.

#include <cmath>
#include <limits>
#include <thread>

#include "acl/fixture.h"

namespace foothill::testing {
namespace {

TEST(Runtime, InitAndFinalize) {
  in_new_process({}, "", [] {
    EXPECT_TRUE(fails(aclInit("/no/such/acl.json"), 100003, {"/no/such/acl.json"}));
    EXPECT_EQ(aclInit(nullptr), 0);
    EXPECT_EQ(aclnnInit(nullptr), 0);
    EXPECT_EQ(aclInit(""), 100002);
    EXPECT_EQ(aclnnFinalize(), 0);
    EXPECT_EQ(aclFinalize(), 0);
    EXPECT_EQ(aclFinalize(), 100037);
    EXPECT_EQ(aclInit(nullptr), 0);
    EXPECT_STREQ(aclrtGetSocName(), "Ascend950PR_9599");
  });
}

TEST(Runtime, NeedsADeviceFirst) {
  in_new_process({}, "", [] {
    uint32_t count = 0;
    int32_t id = -1;
    void* pointer = nullptr;
    EXPECT_EQ(aclrtGetDeviceCount(&count), 0);
    EXPECT_EQ(count, 1U);
    EXPECT_TRUE(fails(aclrtGetDevice(&id), 107002, {"aclrtGetDevice: ", "aclrtSetDevice"}));
    EXPECT_EQ(aclrtMalloc(&pointer, 1, ACL_MEM_MALLOC_HUGE_FIRST), 107002);
    EXPECT_EQ(aclrtCreateStream(&pointer), 107002);
    EXPECT_TRUE(fails(aclrtSetDevice(1), 107001, {"deviceId is 1, but must be 0 to 0"}));
  });
}

TEST(Runtime, ADeviceLastsUntilItsLastReset) {
  in_new_process({}, "", [] {
    aclrtStream stream = nullptr;
    void* memory = nullptr;
    ASSERT_EQ(aclrtSetDevice(0) | aclrtSetDevice(0) | aclrtCreateStream(&stream) |
                  aclrtMalloc(&memory, 8, ACL_MEM_MALLOC_HUGE_FIRST),
              0);
    EXPECT_EQ(aclrtResetDevice(0), 0);
    EXPECT_EQ(aclrtSynchronizeStream(stream), 0);
    EXPECT_EQ(aclrtResetDevice(0), 0);
    EXPECT_TRUE(fails(aclrtDestroyStream(stream), 107017, {"aclrtResetDevice"}));
    EXPECT_EQ(aclrtFree(memory), 0);
    EXPECT_EQ(
        aclrtSetDevice(0) | aclrtSetDevice(0) | aclrtSynchronizeDevice() | aclrtResetDeviceForce(0),
        0);
    EXPECT_EQ(aclrtSynchronizeDevice(), 107002);
  });
}

TEST(Runtime, ContextsAndPeers) {
  in_new_process({{"ASCEND_RT_VISIBLE_DEVICES", "4, 7"}}, "", [] {
    aclrtContext first = nullptr;
    aclrtContext created = nullptr;
    aclrtContext shared = nullptr;
    int32_t answer = -1;
    ASSERT_EQ(aclrtSetDevice(0), 0);
    ASSERT_EQ(aclrtGetCurrentContext(&first), 0);
    std::jthread([&] {
      EXPECT_EQ(aclrtGetCurrentContext(&shared), 107002);
      EXPECT_EQ(aclrtSetDevice(0), 0);
      EXPECT_EQ(aclrtGetCurrentContext(&shared), 0);
    }).join();
    EXPECT_EQ(shared, first);

    ASSERT_EQ(aclrtCreateContext(&created, 1), 0);
    EXPECT_TRUE(aclrtGetDevice(&answer) == 0 && answer == 1);
    EXPECT_EQ(aclrtSetCurrentContext(first), 0);
    EXPECT_TRUE(aclrtGetDevice(&answer) == 0 && answer == 0);
    EXPECT_TRUE(aclrtDeviceCanAccessPeer(&answer, 0, 1) == 0 && answer == 1);
    EXPECT_EQ(aclrtDeviceEnablePeerAccess(1, 0), 0);
    EXPECT_EQ(aclrtDeviceEnablePeerAccess(0, 0), 107000);
    EXPECT_TRUE(fails(aclrtDestroyContext(first), 100000, {"default"}));
    EXPECT_EQ(aclrtDestroyContext(created), 0);
    EXPECT_EQ(aclrtSetCurrentContext(created), 107017);
    EXPECT_EQ(aclrtSetDevice(2), 107001);
  });
}

TEST(Runtime, RefusesADeviceItLacks) {
  in_new_process({{"FOOTHILL_DEVICE", "npu"}}, "", [] {
    EXPECT_TRUE(fails(aclInit(nullptr), 207004, {"FOOTHILL_DEVICE is \"npu\""}));
  });
  if (cuda::device_count() > 0) return;
  in_new_process({{"FOOTHILL_DEVICE", "cuda"}}, "", [] {
    EXPECT_TRUE(fails(aclInit(nullptr), 207004,
                      {"FOOTHILL_DEVICE is \"cuda\": a GPU was asked for, but this "}));
    EXPECT_EQ(aclrtSetDevice(0), 207004);
  });
}

TEST(Runtime, RefusesAChipWithNoName) {
  in_new_process({{"FOOTHILL_SOC", "910"}}, "", [] {
    EXPECT_EQ(aclrtGetSocName(), nullptr);
    EXPECT_TRUE(fails(aclInit(nullptr), 100000, {"FOOTHILL_SOC is \"910\""}));
  });
}

TEST_F(Acl, StreamsAndEvents) {
  aclrtStream stream = nullptr;
  aclrtEvent start = nullptr;
  aclrtEvent end = nullptr;
  ASSERT_EQ(aclrtCreateStreamWithConfig(&stream, 0, ACL_STREAM_FAST_LAUNCH) |
                aclrtCreateEventWithFlag(&start, ACL_EVENT_TIME_LINE) |
                aclrtCreateEventExWithFlag(&end, ACL_EVENT_SYNC),
            0);
  float ms = -1;
  aclrtEventRecordedStatus recorded = ACL_EVENT_RECORDED_STATUS_NOT_READY;
  EXPECT_TRUE(aclrtQueryEventStatus(end, &recorded) == 0 && recorded == 1);
  EXPECT_TRUE(
      fails(aclrtEventElapsedTime(&ms, start, end), 107000, {"startEvent was never recorded"}));

  EXPECT_EQ(aclrtRecordEvent(start, stream), 0);
  EXPECT_EQ(launch(plan(), stream), 0);
  EXPECT_EQ(aclrtRecordEvent(end, stream), 0);
  EXPECT_TRUE(aclrtEventElapsedTime(&ms, start, end) == 0 && ms > 0);
  aclrtStreamStatus status = ACL_STREAM_STATUS_NOT_READY;
  EXPECT_TRUE(aclrtStreamQuery(stream, &status) == 0 && status == 0);
  EXPECT_EQ(aclrtSynchronizeStreamWithTimeout(stream, -1), 0);
  EXPECT_EQ(aclrtSynchronizeStreamWithTimeout(stream, -2), 107000);

  EXPECT_TRUE(fails(aclrtSynchronizeStream(end), 107017, {"stream is not a live aclrtStream"}));
  EXPECT_EQ(aclrtDestroyEvent(start) | aclrtDestroyEvent(end) | aclrtDestroyStream(stream), 0);
  EXPECT_EQ(aclrtDestroyEvent(end), 107017);
  EXPECT_EQ(aclrtDestroyStream(stream), 107017);
  EXPECT_EQ(aclrtDestroyStream(nullptr), 100000);
  EXPECT_EQ(aclrtSynchronizeStream(&ms), 107017);
}

TEST_F(Acl, MessagesPileUpPerThreadNewestFirst) {
  EXPECT_STREQ(aclGetRecentErrMsg(), "");
  aclrtFree(nullptr);
  aclrtGetRunMode(nullptr);
  std::jthread([] { EXPECT_STREQ(aclGetRecentErrMsg(), ""); }).join();
  EXPECT_STREQ(aclGetRecentErrMsg(),
               "aclrtGetRunMode: runMode is null, but is required\naclrtFree: devPtr is null, but "
               "is required");
  EXPECT_STREQ(aclGetRecentErrMsg(), "");
  for (int i = 0; i < 5000; ++i) aclrtFree(nullptr);
  EXPECT_LE(std::string_view(aclGetRecentErrMsg()).size(), 16384U);
}

TEST(HostHelpers, Float16HasNoInfinity) {
  for (std::uint64_t code = 0; code < 0x7BFF; ++code) {
    const auto value = static_cast<float>(decode(DType::f16, code));
    const auto tie = static_cast<float>((value + decode(DType::f16, code + 1)) / 2);
    ASSERT_EQ(aclFloat16ToFloat(static_cast<aclFloat16>(code | 0x8000)), -value);
    ASSERT_EQ(aclFloatToFloat16(-value), code | 0x8000);
    ASSERT_EQ(aclFloatToFloat16(tie), code + code % 2);
  }
  EXPECT_EQ(aclFloatToFloat16(1e9F), 0x7BFF);
  EXPECT_EQ(aclFloatToFloat16(-std::numeric_limits<float>::infinity()), 0xFBFF);
  EXPECT_EQ(aclFloatToFloat16(std::nanf("")), 0x7BFF);
  EXPECT_EQ(aclFloat16ToFloat(0x7C00), 65536);
  EXPECT_EQ(aclFloat16ToFloat(0x7E00), 98304);
}

TEST(HostHelpers, DataTypeSizes) {
  for (const auto& [type, size] : {std::pair(ACL_STRING, 0U),
                                   {ACL_DT_UNDEFINED, 0},
                                   {ACL_INT4, 1},
                                   {ACL_UINT1, 1},
                                   {ACL_FLOAT4_E2M1, 1},
                                   {ACL_BF16, 2},
                                   {ACL_COMPLEX32, 4},
                                   {ACL_COMPLEX128, 16}}) {
    EXPECT_EQ(aclDataTypeSize(type), size);
  }
}

}  // namespace
}  // namespace foothill::testing
