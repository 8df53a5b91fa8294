#pragma once

#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <utility>

#include "aclnnop/aclnn_leaky_relu.h"
#include "support/failures.h"

namespace foothill::testing {

/// LeakyReLU with a slope of 2 on four floats.
class Acl : public ::testing::Test {
 protected:
  void SetUp() override { aclGetRecentErrMsg(); }

  aclOpExecutor* plan(const aclTensor* from, aclTensor* to) const {
    std::uint64_t workspace_size = 1;
    aclOpExecutor* executor = nullptr;
    require_success(
        aclnnLeakyReluGetWorkspaceSize(from, slope.get(), to, &workspace_size, &executor));
    EXPECT_EQ(workspace_size, 0U);
    return executor;
  }
  aclOpExecutor* plan() const { return plan(x_handle.get(), out_handle.get()); }

  static aclnnStatus launch(aclOpExecutor* executor, aclrtStream stream = nullptr) {
    return aclnnLeakyRelu(nullptr, 0, executor, stream);
  }

  const std::vector<double> wanted{-2, 1, -6, 4};
  Array x{{DType::f32, {4}}, {-1, 1, -3, 4}, Memory::device};
  Array out{{DType::f32, {4}}, View::dense, Memory::device};
  std::shared_ptr<aclTensor> x_handle = describe(x);
  std::shared_ptr<aclTensor> out_handle = describe(out);
  std::shared_ptr<aclScalar> slope = describe(2.0);
};

/// Runs `body` in a new process, where no warning has been given and the environment is not yet
/// read. Its assertions must hold, and all of its stderr must match `pattern`.
inline void in_new_process(std::initializer_list<std::pair<const char*, const char*>> environment,
                           const std::string& pattern, const std::function<void()>& body) {
#ifndef FOOTHILL_EMULATED  // There a program cannot start itself, but CTest gives each test a
                           // process to fork.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
#endif
  const auto run = [&] {
    for (const auto& [name, value] : environment)
      setenv(name, value, 1);  // NOLINT(concurrency-mt-unsafe)
    body();
    std::_Exit(::testing::Test::HasFailure() ? 1 : 0);
  };
  EXPECT_EXIT(run(), ::testing::ExitedWithCode(0), "^" + pattern + "$");
}

}  // namespace foothill::testing
