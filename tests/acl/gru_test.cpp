#include "table/gru.h"

#include "acl/fixture.h"
#include "aclnnop/aclnn_gru.h"
#include "aclnnop/aclnn_gru_backward.h"

namespace foothill::testing {
namespace {

/// Two layers with no biases. The tensors are x, 4 parameters, hx, none, output, hy and 10 saved.
class AclGru : public ::testing::Test {
 protected:
  AclGru() {
    for (const Array& array : arrays) handles.push_back(owned.emplace_back(describe(array)).get());
    params = list(1, 4);
    for (Index kind = 0; kind < 5; ++kind) saved.push_back(list(9 + 2 * kind, 2));
  }

  std::shared_ptr<aclTensorList> list(std::size_t first, std::size_t count) const {
    return list_of(std::span(handles).subspan(first, count));
  }

  aclnnStatus plan(bool train, double dropout = 0, int64_t layers = 2) {
    return aclnnGRUGetWorkspaceSize(handles[0], params.get(), handles[5], nullptr, false, layers,
                                    dropout, train, false, false, handles[7], handles[8],
                                    saved[0].get(), saved[1].get(), saved[2].get(), saved[3].get(),
                                    saved[4].get(), &size, &executor);
  }

  aclnnStatus plan_backward(const aclTensor* hx) {
    return aclnnGRUBackwardGetWorkspaceSize(
        handles[0], params.get(), hx, handles[7], handles[8], saved[0].get(), saved[1].get(),
        saved[2].get(), saved[3].get(), saved[4].get(), nullptr, false, 2, false, false, handles[0],
        handles[5], params.get(), &size, &executor);
  }

  aclnnStatus launch() const {
    return aclnnGRU(device_memory(size).get(), size, executor, nullptr);
  }

  Random random{seed()};
  const Case call = gru_case({.input = 4, .options = {2, false}, .saves = true});
  Arrays arrays = make_arrays(call, random, all_dense, Memory::device);
  std::vector<std::shared_ptr<aclTensor>> owned;
  std::vector<aclTensor*> handles;
  std::shared_ptr<aclTensorList> params;
  std::vector<std::shared_ptr<aclTensorList>> saved;
  uint64_t size = 0;
  aclOpExecutor* executor = nullptr;
};

TEST_F(AclGru, ABadWorkspaceIsRefused) {
  ASSERT_EQ(plan(true), 0);
  const auto enough = device_memory(size);
  std::vector<std::byte> host(size);
  EXPECT_TRUE(fails(aclnnGRU(enough.get(), 8, executor, nullptr), 161002,
                    {fmt::format("workspaceSize is 8, but the first phase asked for {}", size)}));
  EXPECT_TRUE(fails(aclnnGRU(nullptr, size, executor, nullptr), 161001, {"workspace is null"}));
  EXPECT_TRUE(fails(aclnnGRU(host.data(), size, executor, nullptr), 161002,
                    {"workspace ", "not device memory"}));
  EXPECT_TRUE(fails(aclnnGRU(device_memory(size / 2).get(), size, executor, nullptr), 161002,
                    {"workspace "}));
  EXPECT_EQ(launch(), 0);
  EXPECT_TRUE(is_right(call, arrays));
}

TEST_F(AclGru, InferenceIgnoresTheListsAndDropout) {
  saved[0] = nullptr;
  saved[1] = list(0, 1);
  const Bytes before = snapshot(std::span(arrays).subspan(9));
  ASSERT_EQ(plan(false, 0.5), 0);
  ASSERT_EQ(launch(), 0);
  EXPECT_TRUE(snapshot(std::span(arrays).subspan(9)) == before);
  EXPECT_TRUE(is_right(gru_case({.input = 4, .options = {2, false}}),
                       {arrays.begin(), arrays.begin() + 9}));
}

TEST_F(AclGru, RefusalsOfListsAndAttributes) {
  EXPECT_TRUE(fails(plan(true, 0.5), 161002, {"dropout is 0.5, but must be 0"}));
  EXPECT_TRUE(fails(plan(true, 0, 1 << 30), 161002, {"num_layers is the argument numLayers"}));
  EXPECT_TRUE(fails(plan(true, 0, 1), 161002, {"params has 4 tensors, but must have 2"}));
  EXPECT_TRUE(fails(plan_backward(nullptr), 161001, {"hx is null"}));

  saved[1] = list(11, 1);
  saved[2] = list(12, 3);
  EXPECT_TRUE(fails(plan(true), 161002, {"zOut has 1 tensors"}));
  EXPECT_TRUE(fails(plan_backward(handles[5]), 161002, {"z has 1 tensors"}));
  saved.assign(5, list(0, 0));
  EXPECT_TRUE(fails(plan(true), 161002, {"rOut has 0 tensors"}));
  saved[4] = nullptr;
  EXPECT_TRUE(fails(plan(true), 161001, {"hOut is null"}));

  saved.assign(5, list(9, 2));
  handles[2] = nullptr;
  params = list(1, 4);
  EXPECT_TRUE(fails(plan(false), 161001, {"params[1] is left out"}));
  EXPECT_TRUE(fails(plan_backward(handles[5]), 161002, {"params[1] is null"}));
}

TEST_F(AclGru, AMemberOfAListTakesANewAddress) {
  // One descriptor stands for all four matrices until each place is given its own memory.
  const std::vector<const aclTensor*> tied(4, handles[1]);
  params = {aclCreateTensorList(tied.data(), tied.size()), aclDestroyTensorList};
  ASSERT_EQ(plan(true), 0);
  for (std::size_t i = 0; i < 4; ++i)
    ASSERT_EQ(aclSetDynamicInputTensorAddr(executor, 1, i, params.get(), arrays[1 + i].data()), 0);
  arrays[14] = Array(arrays[14].layout(), View::dense, Memory::device);
  ASSERT_EQ(aclSetDynamicOutputTensorAddr(executor, 4, 1, saved[2].get(), arrays[14].data()), 0);
  ASSERT_EQ(launch(), 0);
  EXPECT_TRUE(is_right(call, arrays));
}

}  // namespace
}  // namespace foothill::testing
