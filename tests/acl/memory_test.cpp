#include <array>
#include <cstring>
#include <limits>

#include "acl/fixture.h"
#include "aclnnop/aclnn_dynamic_quant_v3.h"

namespace foothill::testing {
namespace {

constexpr auto kToHost = ACL_MEMCPY_DEVICE_TO_HOST;

TEST_F(Acl, AllocatesAndFreesOnce) {
  void* device = nullptr;
  void* pinned = nullptr;
  size_t before = 0;
  size_t after = 0;
  size_t total = 0;
  EXPECT_EQ(aclrtGetMemInfo(ACL_HBM_MEM, &before, &total), 0);
  ASSERT_EQ(aclrtMalloc(&device, 1000, static_cast<aclrtMemMallocPolicy>(99)) |
                aclrtMallocHost(&pinned, 24),
            0);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(device) % 64, 0U);
  EXPECT_TRUE(aclrtGetMemInfo(ACL_HBM_MEM, &after, &total) == 0 && after == before - 1024);

  EXPECT_TRUE(fails(aclrtFree(pinned), 207002, {"an address that aclrtMalloc gave"}));
  EXPECT_EQ(aclrtFree(static_cast<char*>(device) + 64), 207002);
  EXPECT_EQ(aclrtFree(device) | aclrtFreeHost(pinned), 0);
  EXPECT_TRUE(fails(aclrtFree(device), 207002, {"1000 bytes were freed already"}));
  EXPECT_EQ(aclrtMalloc(&device, 0, ACL_MEM_MALLOC_HUGE_FIRST), 100000);
  EXPECT_EQ(aclrtMalloc(nullptr, 1, ACL_MEM_MALLOC_HUGE_FIRST), 100000);
  EXPECT_TRUE(
      fails(aclrtMalloc(&device, std::numeric_limits<size_t>::max(), ACL_MEM_MALLOC_HUGE_FIRST),
            207001, {"bytes are left"}));
}

TEST_F(Acl, CopiesTakeTheirDirectionFromTheAddresses) {
  std::array<float, 4> host{};
  EXPECT_EQ(aclrtMemcpy(host.data(), 16, x.data(), 16, ACL_MEMCPY_HOST_TO_DEVICE), 0);
  EXPECT_EQ(host[2], -3);
  EXPECT_EQ(aclrtMemcpy(nullptr, 0, nullptr, 0, kToHost) | aclrtMemset(nullptr, 0, 0, 0), 0);
  EXPECT_EQ(aclrtMemcpy(x.data(), 16, x.data(), 16, ACL_MEMCPY_DEFAULT), 0);
  EXPECT_TRUE(fails(aclrtMemcpy(nullptr, 4, x.data(), 4, kToHost), 100000, {"dst is null"}));
  EXPECT_TRUE(fails(aclrtMemcpy(host.data(), 4, x.data(), 8, kToHost), 107000,
                    {"count is 8", "destMax, which is 4"}));

  EXPECT_TRUE(fails(aclrtMemcpy(host.data(), 4, x.data(), 4, static_cast<aclrtMemcpyKind>(8)),
                    100000, {"kind is 8"}));

  EXPECT_EQ(aclrtMemsetAsync(x.data(), 16, 0, 8, nullptr) | aclrtSynchronizeStream(nullptr), 0);
  EXPECT_EQ(x.values(), (std::vector<double>{0, 0, -3, 4}));
  EXPECT_TRUE(fails(aclrtMemset(host.data(), 16, 0, 16), 107000, {"must come from aclrtMalloc"}));
  EXPECT_TRUE(fails(aclrtMemset(x.data(), 4096, 0, 4096), 107000, {"needs 4096 bytes"}));
}

TEST_F(Acl, CopyingFloatsOutOfNarrowResultsFails) {
  constexpr size_t kCount = 16384;
  std::vector<float> host(kCount, 7);
  for (const size_t width : {1, 2}) {
    const auto result = device_memory(kCount * width);
    EXPECT_TRUE(fails(
        aclrtMemcpy(host.data(), kCount * sizeof(float), result.get(), kCount * sizeof(float),
                    kToHost),
        107000,
        {"aclrtMemcpy: src needs 65536 bytes", fmt::format("has only {} bytes", kCount * width)}));
  }
  EXPECT_EQ(host, std::vector<float>(kCount, 7));
}

TEST_F(Acl, FreedMemoryIsNamed) {
  void* const freed = device_memory(16).get();
  std::array<float, 4> host{};
  EXPECT_TRUE(fails(aclrtMemcpy(host.data(), 16, freed, 16, kToHost), 107000,
                    {"src is in an allocation of 16 bytes that was freed"}));
  const auto stale = describe(Tensor(freed, x.layout()));
  EXPECT_TRUE(fails(launch(plan(stale.get(), out_handle.get())), 161002,
                    {"aclnnLeakyRelu: self ", "was freed"}));
}

TEST_F(Acl, TensorsMustLieInDeviceMemory) {
  std::array<float, 4> host{};
  EXPECT_TRUE(fails(launch(plan(describe(Tensor(host.data(), x.layout())).get(), out_handle.get())),
                    161002, {"self ", "not device memory"}));

  const auto small = device_memory(100);
  const Array large({DType::f32, {100}}, View::dense, Memory::device);
  std::memset(small.get(), 1, 100);
  EXPECT_TRUE(fails(
      launch(plan(describe(large).get(), describe(Tensor(small.get(), large.layout())).get())),
      161002, {"out needs 400 bytes at offset 0, but its allocation has only 100 bytes"}));
  EXPECT_EQ(small.get()[0], std::byte{1});
  const auto backwards = describe(Tensor(small.get(), DType::f32, {4}, {-1}));
  EXPECT_TRUE(fails(launch(plan(backwards.get(), out_handle.get())), 161002, {"at offset -12"}));
}

void overrun_by_slack(size_t most) {
  const auto memory = device_memory(8);
  std::array<std::byte, 128> host{};
  EXPECT_EQ(aclrtMemcpy(host.data(), 128, memory.get(), 16, kToHost), 0);
  EXPECT_EQ(aclrtMemcpy(host.data(), 128, memory.get(), most, kToHost), 0);
  EXPECT_EQ(aclrtMemcpy(host.data(), 128, memory.get(), most + 1, kToHost), 107000);
}

constexpr const char* kSlackWarning =
    "foothill: warning: aclrtMemcpy: src needs 16 bytes[^\n]* only 8 bytes[^\n]*\n";

TEST(Warnings, AnOverrunWithinTheSlackWorks) {
  in_new_process({}, kSlackWarning, [] { overrun_by_slack(32); });
}

TEST(Warnings, OlderChipsHaveMoreSlack) {
  in_new_process({{"FOOTHILL_SOC", "Ascend910B1"}}, kSlackWarning, [] { overrun_by_slack(64); });
}

/// A result on a stream of its own, and a second stream.
struct Pending {
  Pending() {
    require_success(aclrtCreateStream(&writer) | aclrtCreateStream(&other) |
                    aclrtCreateEvent(&event));
    write();
  }

  void write() const {
    std::uint64_t size = 0;
    aclOpExecutor* executor = nullptr;
    require_success(aclnnInplaceLeakyReluGetWorkspaceSize(describe(result).get(),
                                                          describe(2.0).get(), &size, &executor));
    require_success(aclnnInplaceLeakyRelu(nullptr, 0, executor, writer));
  }
  void read() { require_success(aclrtMemcpy(&host, 4, result.data(), 4, kToHost)); }
  void read_on(aclrtStream stream) {
    require_success(aclrtMemcpyAsync(&host, 4, result.data(), 4, kToHost, stream));
  }

  Array result{{DType::f32, {1}}, {-1}, Memory::device};
  aclrtStream writer = nullptr;
  aclrtStream other = nullptr;
  aclrtEvent event = nullptr;
  float host = 0;
};

constexpr const char* kRaceWarning =
    "foothill: warning: aclrtMemcpy(Async)?: src holds a result of aclnnInplaceLeakyRelu[^\n]*\n";

TEST(Warnings, AnUnsynchronisedReadWorks) {
  in_new_process({}, kRaceWarning, [] {
    Pending pending;
    EXPECT_EQ(aclrtSynchronizeStream(nullptr) | aclrtSynchronizeStream(pending.other), 0);
    pending.read();
    pending.read();
    EXPECT_EQ(pending.host, -2);
  });
}

TEST(Warnings, AnEventCoversOnlyEarlierWork) {
  in_new_process({}, kRaceWarning, [] {
    Pending pending;
    require_success(aclrtRecordEvent(pending.event, pending.writer));
    pending.write();
    require_success(aclrtStreamWaitEvent(pending.other, pending.event));
    pending.read_on(pending.other);
  });
}

TEST(Warnings, EveryWayOfWaitingIsSilent) {
  in_new_process({}, "", [] {
    using Wait = void (*)(Pending&);
    for (const Wait wait :
         std::initializer_list<Wait>{[](Pending& p) { aclrtSynchronizeStream(p.writer); },
                                     [](Pending&) { aclrtSynchronizeDevice(); },
                                     [](Pending& p) { aclrtDestroyStream(p.writer); },
                                     [](Pending& p) { p.read_on(p.writer); },
                                     [](Pending& p) {
                                       aclrtRecordEvent(p.event, p.writer);
                                       aclrtSynchronizeEvent(p.event);
                                     },
                                     [](Pending& p) {
                                       aclrtRecordEvent(p.event, p.writer);
                                       aclrtStreamWaitEvent(p.other, p.event);
                                       p.read_on(p.other);
                                     }}) {
      Pending pending;
      require_success(aclrtMemcpy(&pending.host, 4, pending.result.storage().data(), 4,
                                  kToHost));  // Not the result.
      wait(pending);
      pending.read();
    }
  });
}

TEST(Warnings, ACallThatTheChipWouldRefuseWorks) {
  const char* const pattern =
      "foothill: warning: aclnnDynamicQuantV3: this works here, but an Ascend910B1 would refuse "
      "this entry\n";
  in_new_process({{"FOOTHILL_SOC", "Ascend910B1"}}, pattern, [] {
    const Array x({DType::f16, {1, 2}}, {254, -2}, Memory::device);
    const Array y({DType::i8, {1, 2}}, View::dense, Memory::device);
    const Array scale({DType::f32, {1}}, View::dense, Memory::device);
    for (int round = 0; round < 2; ++round) {
      std::uint64_t size = 0;
      aclOpExecutor* executor = nullptr;
      require_success(aclnnDynamicQuantV3GetWorkspaceSize(
          describe(x).get(), nullptr, nullptr, ACL_INT8, true, "pertoken", describe(y).get(),
          describe(scale).get(), nullptr, &size, &executor));
      require_success(aclnnDynamicQuantV3(nullptr, 0, executor, nullptr));
    }
    EXPECT_EQ(y.values(), (std::vector<double>{127, -1}));
  });
}

}  // namespace
}  // namespace foothill::testing
