#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <thread>

#include "support/harness.h"

namespace foothill::testing {
namespace {

/// A call large enough to use threads, through aclnn or not.
bool large_call_is_right(bool through_aclnn) {
  const auto row = std::ranges::find(operators(), "geglu", &Operator::name);
  const Case call = row->cases({40, 1000})[1];
  Random random(seed());
  const Arrays arrays = make_arrays(call, random, all_dense, Memory::device);
  if (!through_aclnn) return runs_right(call, arrays);
  return BoundCall(call, arrays).run_aclnn() == ACLNN_SUCCESS && is_right(call, arrays);
}

TEST(Threads, ManyCallersAtOnce) {
  std::atomic<int> right = 0;
  std::vector<std::jthread> callers;
  callers.reserve(6);
  for (int caller = 0; caller < 6; ++caller) {
    callers.emplace_back([&] {
      for (int round = 0; round < 4; ++round) right += large_call_is_right(round % 2 == 0) ? 1 : 0;
    });
  }
  callers.clear();
  EXPECT_EQ(right, 24);
}

TEST(Threads, EightOnTheirOwnStreamsAndOnASharedOne) {
  use_device();
  aclrtStream shared = nullptr;
  ASSERT_EQ(aclrtCreateStream(&shared), 0);
  const auto work = [shared](std::size_t number) {
    use_device();
    aclrtStream own = nullptr;
    aclrtEvent done = nullptr;
    ASSERT_EQ(aclrtCreateStream(&own) | aclrtCreateEvent(&done), 0);
    Random random(seed() + number);
    for (const Operator& row : operators()) {
      const std::vector<Case> cases = row.cases({6, 4, 160});
      Case call = cases[number % cases.size()];
      if (!call.aclnn.first) continue;
      aclrtStream stream = random() % 2 == 0 ? own : shared;
      const Arrays arrays = make_arrays(call, random, all_dense, Memory::device);
      call.aclnn.stream = stream;
      ASSERT_EQ(BoundCall(call, arrays).run_aclnn(), 0) << aclGetRecentErrMsg();
      ASSERT_EQ(aclrtRecordEvent(done, stream) | aclrtStreamWaitEvent(own, done) |
                    aclrtSynchronizeStream(own),
                0);
      EXPECT_TRUE(is_right(call, arrays));
    }
    EXPECT_EQ(aclrtDestroyEvent(done) | aclrtDestroyStream(own), 0);
  };
  {
    std::array<std::jthread, 8> callers;
    for (std::size_t i = 0; i < callers.size(); ++i) callers.at(i) = std::jthread(work, i);
  }
  EXPECT_EQ(aclrtDestroyStream(shared), 0);
}

TEST(Threads, CallsFromInsideAParallelRegion) {
  std::atomic<int> right = 0;
#pragma omp parallel for num_threads(2)
  for (int caller = 0; caller < 4; ++caller) right += large_call_is_right(false) ? 1 : 0;
  EXPECT_EQ(right, 4);
}

TEST(Threads, AForkedChildDoesNotHang) {
  const Settings settings;
  cpu::set_num_threads(2);
  ASSERT_TRUE(large_call_is_right(true));
  const pid_t child = fork();
  if (child == 0) {
    alarm(120);
    _exit(cpu::num_threads() == 1 && large_call_is_right(true) ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(Threads, AllTakeTheCallersFloatingPointMode) {
  const Settings settings;
  cpu::set_num_threads(2);
  const Array x({DType::f32, {1 << 17}}, std::vector<double>(1 << 17, -3));
  const Array out(x.layout());
  leaky_relu(x, out, 0.1F);
  const double nearest = out[0];
  std::fesetround(FE_UPWARD);
  leaky_relu(x, out, 0.1F);
  std::fesetround(FE_TONEAREST);
  EXPECT_GT(out[0], nearest);
  EXPECT_EQ(out[out.size() - 1], out[0]);
}

TEST(Settings, TakeEffectOrAreRefused) {
  const Settings settings;
  EXPECT_EQ(cpu::simd_target(), cpu::simd_targets().front());
  for (const std::string_view target : cpu::simd_targets()) {
    cpu::set_simd_target(target);
    EXPECT_EQ(cpu::simd_target(), target);
  }
  cpu::set_num_threads(3);
  EXPECT_EQ(cpu::num_threads(), 3);
  EXPECT_TRUE(contains(error_of([] { cpu::set_simd_target("MMX"); }),
                       "target is \"MMX\", but must be one of "));
  EXPECT_EQ(error_of([] { cpu::set_num_threads(-1); }),
            "set_num_threads: count is -1, but must be 0 to 1024");
  EXPECT_TRUE(contains(error_of([] { cpu::set_streaming_threshold(-1); }), "must be 0 or more"));
}

}  // namespace
}  // namespace foothill::testing
