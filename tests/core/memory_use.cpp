// What the library does with the heap. This is a program of its own, since it replaces operator
// new.

#include <sys/resource.h>

#include <atomic>
#include <fstream>

#include "acl/fixture.h"

namespace {

std::atomic<std::int64_t> live_allocations = 0;
thread_local std::int64_t allocations_until_failure = -1;

void* allocate(std::size_t bytes, std::size_t alignment) {
  void* memory = nullptr;
  if (allocations_until_failure-- == 0 || posix_memalign(&memory, alignment, bytes) != 0)
    throw std::bad_alloc();
  ++live_allocations;
  return memory;
}

void release(void* memory) {
  if (memory != nullptr) --live_allocations;
  std::free(memory);  // NOLINT(*-no-malloc)
}

}  // namespace

void* operator new(std::size_t bytes) { return allocate(bytes, alignof(std::max_align_t)); }
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return allocate(bytes, static_cast<std::size_t>(alignment));
}
void operator delete(void* memory) noexcept { release(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { release(memory); }
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { release(memory); }
void operator delete(void* memory, std::size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
  release(memory);
}

namespace foothill::testing {
namespace {

std::size_t mapped_bytes() {
  std::size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  return pages * static_cast<std::size_t>(getpagesize());
}

TEST_F(Acl, AMillionCallsLeaveMemoryFlat) {
  const auto make_calls = [&](int count) {
    for (int i = 0; i < count; ++i) {
      ASSERT_EQ(launch(plan(describe(x).get(), describe(out).get())), 0);
      if (i % 32 != 0) continue;
      // Messages that are never read, and objects that come and go.
      ASSERT_NE(launch(nullptr), 0);
      aclrtStream stream = nullptr;
      aclrtEvent event = nullptr;
      ASSERT_EQ(aclrtCreateStream(&stream) | aclrtCreateEvent(&event), 0);
      ASSERT_EQ(launch(plan(), stream) | aclrtRecordEvent(event, stream) |
                    aclrtStreamWaitEvent(nullptr, event),
                0);
      ASSERT_EQ(aclrtDestroyEvent(event) | aclrtDestroyStream(stream), 0);
      device_memory(100);
    }
  };
  make_calls(200'000);  // This fills the quarantine of freed memory.
  const std::int64_t allocations = live_allocations;
  const std::size_t bytes = mapped_bytes();
  make_calls(1'000'000);
  EXPECT_LE(live_allocations, allocations + 16);
  EXPECT_LE(mapped_bytes(), bytes + (std::size_t{1} << 20));
}

/// Fails each of a call's allocations in turn, until it needs no more. `call` gives a status.
void starve(const std::function<int()>& call) {
  for (std::int64_t allowed = 0;; ++allowed) {
    allocations_until_failure = allowed;
    const int status = call();
    const bool has_failed = std::exchange(allocations_until_failure, -1) < 0;
    if (!has_failed) return require_success(status);
    ASSERT_NE(status, 0) << allowed;
    ASSERT_TRUE(contains(aclGetRecentErrMsg(), "out of memory"));
  }
}

TEST(Memory, AFailedAllocationIsAnErrorAndEveryOperatorStillWorks) {
  Random random(seed());
  for (const Operator& row : operators()) {
    for (const Case& call : row.cases({2, 3, 16})) {
      SCOPED_TRACE(row.name + "/" + call.label);
      const Arrays arrays = make_arrays(call, random, all_dense, Memory::device);
      const BoundCall bound(call, arrays);
      bound.workspace(bound.plan());
      int refusals = 0;
      for (bool is_done = false; !is_done;) {
        allocations_until_failure = refusals;
        try {
          bound.run();
          is_done = true;
        } catch (const std::bad_alloc&) {
          ++refusals;
        }
        allocations_until_failure = -1;
      }
      EXPECT_GT(refusals, 0);
      EXPECT_TRUE(is_right(call, arrays));
    }
  }
}

TEST_F(Acl, AFailedAllocationIsAStatusAndTheRuntimeStillWorks) {
  aclrtStream stream = nullptr;
  aclrtEvent event = nullptr;
  aclOpExecutor* executor = nullptr;
  void* memory = nullptr;
  std::uint64_t size = 0;
  starve([&] { return aclrtCreateStream(&stream); });
  starve([&] { return aclrtCreateEvent(&event); });
  starve([&] { return aclrtMalloc(&memory, 64, ACL_MEM_MALLOC_HUGE_FIRST); });
  starve([&] {
    return aclnnLeakyReluGetWorkspaceSize(x_handle.get(), slope.get(), out_handle.get(), &size,
                                          &executor);
  });
  starve([&] { return launch(executor, stream); });
  starve([&] { return aclrtRecordEvent(event, stream); });
  starve([&] { return aclrtStreamWaitEvent(nullptr, event); });
  starve([&] { return aclrtSynchronizeStream(stream); });
  starve([&] { return aclrtMemcpy(memory, 64, out.data(), 16, ACL_MEMCPY_DEFAULT); });
  starve([&] { return aclrtFree(memory); });
  starve([&] { return aclrtDestroyEvent(event); });
  starve([&] { return aclrtDestroyStream(stream); });
  EXPECT_EQ(out.values(), wanted);
}

TEST(Memory, HostileSizesAreRefusedUnderACap) {
  in_new_process({}, "(foothill: warning: [^\n]*\n)*", [] {
    const auto memory = device_memory(64);
    const rlimit space{mapped_bytes() + (std::size_t{256} << 20), RLIM_INFINITY};
    ASSERT_EQ(setrlimit(RLIMIT_AS, &space), 0);
    void* large = nullptr;
    EXPECT_EQ(aclrtMalloc(&large, std::size_t{1} << 30, ACL_MEM_MALLOC_HUGE_FIRST), 207001);

    // Every tensor claims a huge length on each axis where the call has 5, and has 64 bytes.
    for (const Operator& row : operators()) {
      for (const Case& call : row.cases({5, 5, 16})) {
        if (!call.aclnn.first) continue;
        for (const Index length : {Index{1} << 20, Index{1} << 31, Index{1} << 62}) {
          std::vector<std::shared_ptr<aclTensor>> owned;
          std::vector<aclTensor*> tensors;
          for (const auto& side : {call.inputs, call.outputs}) {
            for (TensorSpec spec : side) {
              std::ranges::replace(spec.shape, 5, length);
              tensors.push_back(owned.emplace_back(describe(Tensor(memory.get(), spec))).get());
            }
          }
          std::uint64_t size = 0;
          aclOpExecutor* executor = nullptr;
          int status = call.aclnn.first(tensors.data(), &size, &executor);
          if (status == 0) status = call.aclnn.second(memory.get(), size, executor, nullptr);
          EXPECT_EQ(status, 161002)
              << row.name << "/" << call.label << ": " << aclGetRecentErrMsg();
        }
      }
    }
  });
}

}  // namespace
}  // namespace foothill::testing
