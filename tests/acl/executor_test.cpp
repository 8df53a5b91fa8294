#include <thread>

#include "acl/fixture.h"
#include "aclnnop/aclnn_dynamic_quant.h"

namespace foothill::testing {
namespace {

TEST_F(Acl, AnExecutorIsSpentByItsLaunch) {
  aclOpExecutor* const executor = plan();
  x_handle = out_handle = nullptr;
  slope = nullptr;
  EXPECT_EQ(launch(executor), 0);
  EXPECT_EQ(out.values(), wanted);
  EXPECT_TRUE(fails(launch(executor), 161002,
                    {"aclnnLeakyRelu: executor ", "spent", "aclSetAclOpExecutorRepeatable"}));
  EXPECT_EQ(aclDestroyAclOpExecutor(executor), 161002);
  EXPECT_EQ(launch(nullptr), 161001);
  EXPECT_EQ(aclDestroyAclOpExecutor(nullptr), 561103);
  EXPECT_EQ(aclSetAclOpExecutorRepeatable(nullptr), 561103);
}

TEST_F(Acl, ASpentHandleIsNeverAnotherExecutors) {
  aclOpExecutor* const spent = plan();
  EXPECT_EQ(launch(spent), 0);
  aclOpExecutor* const fresh = plan();
  EXPECT_EQ(launch(spent), 161002);
  EXPECT_EQ(aclDestroyAclOpExecutor(fresh), 0);
}

TEST_F(Acl, AnExecutorBelongsToItsOperator) {
  aclOpExecutor* const executor = plan();
  EXPECT_TRUE(fails(aclnnDynamicQuant(nullptr, 0, executor, nullptr), 161002,
                    {"comes from aclnnLeakyReluGetWorkspaceSize"}));
  EXPECT_EQ(launch(executor), 0);
}

TEST_F(Acl, ThePhasesMayBeOnDifferentThreads) {
  aclrtStream stream = nullptr;
  ASSERT_EQ(aclrtCreateStream(&stream), 0);
  std::jthread([&, executor = plan()] { EXPECT_EQ(launch(executor, stream), 0); }).join();
  EXPECT_EQ(aclrtDestroyStream(stream), 0);
  EXPECT_EQ(out.values(), wanted);
}

TEST_F(Acl, ARepeatableExecutorTakesNewAddresses) {
  aclOpExecutor* const executor = plan(x_handle.get(), out_handle.get());
  ASSERT_EQ(aclSetAclOpExecutorRepeatable(executor), 0);
  const auto lands_in_new_output = [&](const auto& rebind) {
    const Array fresh(out.layout(), View::dense, Memory::device);
    void* stored = nullptr;
    return rebind(fresh.data()) == 0 && launch(executor) == 0 && fresh.values() == wanted &&
           aclGetRawTensorAddr(out_handle.get(), &stored) == 0 && stored != out.data();
  };
  aclTensor* const original = out_handle.get();
  EXPECT_TRUE(lands_in_new_output(
      [&](void* p) { return aclSetOutputTensorAddr(executor, 0, original, p); }));
  EXPECT_TRUE(lands_in_new_output(
      [&](void* p) { return AclSetTensorAddr(executor, 0, original, p); }));  // A wrong index.
  EXPECT_TRUE(lands_in_new_output(
      [&](void* p) { return aclSetTensorAddr(executor, 1, describe(out).get(), p); }));
  aclTensorList* const list = aclCreateTensorList(&original, 1);
  EXPECT_TRUE(lands_in_new_output(
      [&](void* p) { return aclSetDynamicOutputTensorAddr(executor, 0, 0, list, p); }));

  EXPECT_EQ(AclSetDynamicTensorAddr(executor, 0, 1, list, out.data()), 161002);
  EXPECT_EQ(aclSetDynamicInputTensorAddr(executor, 0, 0, nullptr, out.data()), 561103);
  EXPECT_EQ(aclSetInputTensorAddr(executor, 1, x_handle.get(), x.data()), 0);
  EXPECT_TRUE(fails(aclSetInputTensorAddr(executor, 1, describe(x).get(), x.data()), 161002,
                    {"index is 1, but must be below 1"}));
  EXPECT_EQ(aclSetInputTensorAddr(executor, 0, nullptr, x.data()), 561103);
  EXPECT_EQ(aclSetOutputTensorAddr(executor, 0, original, static_cast<float*>(x.data()) - 1), 0);
  EXPECT_TRUE(fails(launch(executor), 161002, {"shares memory"}));
  EXPECT_EQ(aclDestroyAclOpExecutor(executor) | aclDestroyTensorList(list), 0);
}

TEST_F(Acl, OneDescriptorInTwoRolesIsReboundRoleByRole) {
  aclOpExecutor* const executor = plan(x_handle.get(), x_handle.get());
  EXPECT_EQ(aclSetOutputTensorAddr(executor, 0, x_handle.get(), out.data()), 0);
  EXPECT_EQ(launch(executor), 0);
  EXPECT_EQ(out.values(), wanted);
  EXPECT_EQ(x[0], -1);
}

TEST_F(Acl, ARefusedLaunchLeavesItsExecutor) {
  aclOpExecutor* const executor =
      plan(describe(Tensor(nullptr, x.layout())).get(), out_handle.get());
  EXPECT_EQ(launch(executor), 161001);
  EXPECT_EQ(aclDestroyAclOpExecutor(executor), 0);
}

TEST_F(Acl, AnAddressMayComeAfterTheFirstPhase) {
  const auto later = describe(Tensor(nullptr, x.layout()));
  uint64_t size = 0;
  aclOpExecutor* executor = nullptr;
  ASSERT_EQ(aclnnInplaceLeakyReluGetWorkspaceSize(later.get(), slope.get(), &size, &executor), 0);
  ASSERT_EQ(aclSetAclOpExecutorRepeatable(executor), 0);
  EXPECT_TRUE(fails(aclnnInplaceLeakyRelu(nullptr, 0, executor, nullptr), 161001,
                    {"the address of selfRef is null"}));
  EXPECT_EQ(aclSetInputTensorAddr(executor, 0, later.get(), x.data()), 0);
  EXPECT_EQ(aclnnInplaceLeakyRelu(nullptr, 0, executor, nullptr), 0);
  EXPECT_EQ(x.values(), wanted);
  EXPECT_EQ(aclDestroyAclOpExecutor(executor), 0);
}

TEST_F(Acl, IndicesCountOnlyTheEntrysOwnTensors) {
  const Array row({DType::f16, {1, 2}}, {127, 1}, Memory::device);
  const Array y({DType::i8, {1, 2}}, View::dense, Memory::device);
  const Array scale({DType::f32, {1}}, View::dense, Memory::device);
  uint64_t size = 0;
  aclOpExecutor* executor = nullptr;
  ASSERT_EQ(aclnnDynamicQuantGetWorkspaceSize(describe(row).get(), nullptr, describe(y).get(),
                                              describe(scale).get(), &size, &executor),
            0);
  EXPECT_TRUE(fails(aclSetTensorAddr(executor, 1, x_handle.get(), x.data()), 161002,
                    {"smoothScalesOptional, which was null"}));
  EXPECT_EQ(aclSetTensorAddr(executor, 3, out_handle.get(), out.data()), 0);
  EXPECT_EQ(aclnnDynamicQuant(nullptr, 0, executor, nullptr), 0);
  EXPECT_EQ(out[0], 1);
}

}  // namespace
}  // namespace foothill::testing
