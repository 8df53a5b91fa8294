#include "table/mhc.h"

#include "acl/fixture.h"
#include "aclnnop/aclnn_mhc_pre.h"
#include "aclnnop/aclnn_mhc_pre_sinkhorn.h"
#include "aclnnop/aclnn_mhc_pre_sinkhorn_backward.h"
#include "aclnnop/aclnn_mhc_pre_v2.h"
#include "aclnnop/aclnn_mhc_sinkhorn.h"

namespace foothill::testing {
namespace {

using enum DType;

/// A case's tensors, with their descriptors.
struct Described {
  explicit Described(Case given) : call(std::move(given)) {
    Random random(seed());
    arrays = make_arrays(call, random, all_dense, Memory::device);
    for (const Array& array : arrays) t.push_back(owned.emplace_back(describe(array)).get());
  }

  aclnnStatus run() const { return call.aclnn(t.data()); }

  Case call;
  Arrays arrays;
  std::vector<std::shared_ptr<aclTensor>> owned;
  std::vector<aclTensor*> t;
};

TEST(AclMhc, PreChecksItsOwnArguments) {
  Described pre(mhc_pre_case({}));
  const auto& t = pre.t;
  std::uint64_t size = 0;
  aclOpExecutor* executor = nullptr;
  EXPECT_TRUE(fails(aclnnMhcPreV2GetWorkspaceSize(t[0], t[1], t[2], t[3], nullptr, 0, 0, 2, t[6],
                                                  t[7], t[8], t[11], t[10], t[9], &size, &executor),
                    161002, {"opImplMode is 2"}));
  pre.t[9] = nullptr;
  EXPECT_TRUE(fails(pre.run(), 161002, {"all or none"}));
  pre.t[10] = pre.t[11] = nullptr;
  EXPECT_EQ(pre.run(), ACLNN_SUCCESS);
  pre.t[8] = nullptr;
  EXPECT_TRUE(fails(pre.run(), 161001, {"hRes"}));
}

TEST(AclMhc, TheFormWithNoResLeavesItUnwritten) {
  Described pre(mhc_pre_case({.parts = 2}));
  const Array unused({f32, {3, 4, 4}}, Doubles(48, 7), Memory::device);
  pre.t[8] = pre.owned.emplace_back(describe(unused)).get();
  ASSERT_EQ(pre.run(), ACLNN_SUCCESS);
  EXPECT_TRUE(is_right(pre.call, pre.arrays));
  EXPECT_EQ(unused.values(), Doubles(48, 7));
}

TEST(AclMhc, WithoutNeedBackwardTheSavedTensorsNeedOnlyExist) {
  const Described pre(mhc_pre_case({.iters = 20}));
  const auto run = [&](int64_t streams, aclTensor* saved) {
    const AclnnEntry entry{[&](aclTensor* const* t, auto... tail) {
                             return aclnnMhcPreSinkhornGetWorkspaceSize(
                                 t[0], t[1], t[2], t[3], streams, 20, 1e-2, 1e-3, false, t[6], t[7],
                                 t[8], saved, saved, saved, saved, saved, tail...);
                           },
                           aclnnMhcPreSinkhorn};
    return entry(pre.t.data());
  };
  EXPECT_TRUE(fails(run(4, nullptr), 161001, {"hPre is null"}));
  EXPECT_TRUE(fails(run(6, pre.t[0]), 161002, {"hcMult is 6, but must be 4"}));
  ASSERT_EQ(run(4, pre.t[0]), ACLNN_SUCCESS) << aclGetRecentErrMsg();
  expect_mhc_near(pre.arrays[8], mhc_pre_reference({.iters = 20}, pre.arrays)[2]);
}

TEST(AclMhc, PreMixGoesWithItsGradients) {
  Described back(mhc_pre_backward_case({.iters = 2, .premix = true}));
  for (const auto& [tensor, name] :
       {std::pair{5, "preMix is null"}, {9, "gradPre is null"}, {22, "gradPreMix is null"}}) {
    aclTensor* const kept = std::exchange(back.t[tensor], nullptr);
    EXPECT_TRUE(fails(back.run(), 161002, {name}));
    back.t[tensor] = kept;
  }
  back.t[5] = back.t[9] = nullptr;
  ASSERT_EQ(back.run(), ACLNN_SUCCESS);
  EXPECT_EQ(back.arrays[22].values(), Doubles(12, 0));
}

TEST(AclMhc, RebindingCountsTheParametersOfTheEntry) {
  const Described pre(mhc_pre_case({}));
  std::uint64_t size = 0;
  aclOpExecutor* executor = nullptr;
  require_success(pre.call.aclnn.first(pre.t.data(), &size, &executor));
  const Array inv_rms({f32, {3}}, View::dense, Memory::device);
  require_success(aclSetOutputTensorAddr(executor, 3, describe(inv_rms).get(), inv_rms.data()));
  require_success(aclnnMhcPre(device_memory(size).get(), size, executor, nullptr));
  expect_mhc_near(inv_rms, mhc_pre_reference({}, pre.arrays)[5]);
  EXPECT_TRUE(inv_rms.margins_intact());
}

TEST(AclMhc, SinkhornTakesOnePlaceholderForBothItsSteps) {
  const Array logits({f32, {1, 2, 2}}, {0, 0, 0, 0}, Memory::device);
  const Array out({f32, {1, 2, 2}}, View::dense, Memory::device);
  const Array single({f32, {1}}, View::dense, Memory::device);
  const AclnnEntry entry{[&](aclTensor* const* /*unused*/, auto... tail) {
                           const auto placeholder = describe(single);
                           return aclnnMhcSinkhornGetWorkspaceSize(
                               describe(logits).get(), 0, 1, describe(out).get(), placeholder.get(),
                               placeholder.get(), tail...);
                         },
                         aclnnMhcSinkhorn};
  ASSERT_EQ(entry(nullptr), ACLNN_SUCCESS) << aclGetRecentErrMsg();
  EXPECT_EQ(out.values(), Doubles(4, 0.5));
}

TEST(Warnings, MhcLimitsFollowTheEntryAndTheChip) {
  const auto run = [] {
    EXPECT_EQ(Described(mhc_pre_case({bf16, {1, 1}, 4, 128, 3, true})).run(), ACLNN_SUCCESS);
    EXPECT_EQ(Described(mhc_pre_case({bf16, {1, 1}, 4, 128, 3, false, 20})).run(), ACLNN_SUCCESS);
    EXPECT_EQ(Described(mhc_post_case(bf16, {1}, 4, 128, false)).run(), ACLNN_SUCCESS);
  };
  in_new_process({}, "[^\n]*aclnnMhcPre: [^\n]*refuse the factorial form\n", run);
  in_new_process({{"FOOTHILL_SOC", "Ascend910B1"}},
                 "[^\n]*aclnnMhcPost: [^\n]*refuse a null hRes\n", run);
}

}  // namespace
}  // namespace foothill::testing
