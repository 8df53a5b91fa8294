#include <array>
#include <cmath>

#include "acl/fixture.h"
#include "aclnnop/aclnn_dynamic_quant_v3.h"
#include "aclnnop/aclnn_geglu.h"

namespace foothill::testing {
namespace {

using Numbers = std::vector<int64_t>;

std::shared_ptr<aclTensor> tensor(const Numbers& shape, void* data, int64_t offset = 0,
                                  aclDataType dtype = ACL_FLOAT, aclFormat format = ACL_FORMAT_ND) {
  const int64_t storage = 1;  // Programs get it wrong, so it must not matter.
  return {aclCreateTensor(shape.data(), shape.size(), dtype, nullptr, offset, format, &storage, 1,
                          data),
          aclDestroyTensor};
}

Numbers read(aclnnStatus (*get)(const aclTensor*, int64_t**, uint64_t*), const aclTensor* from) {
  int64_t* values = nullptr;
  uint64_t count = 0;
  require_success(get(from, &values, &count));
  Numbers result(values, values + count);
  delete[] values;
  return result;
}

TEST_F(Acl, ATensorGivesBackWhatItWasGiven) {
  const auto t = tensor({2, 3, 4}, x.data(), 5, ACL_BF16, ACL_FORMAT_NCL);
  int64_t offset = 0;
  aclFormat format = ACL_FORMAT_UNDEFINED;
  aclDataType dtype = ACL_DT_UNDEFINED;
  void* address = nullptr;
  EXPECT_EQ(read(aclGetViewShape, t.get()), (Numbers{2, 3, 4}));
  EXPECT_EQ(read(aclGetViewStrides, t.get()), (Numbers{12, 4, 1}));
  EXPECT_EQ(read(aclGetStorageShape, t.get()), Numbers{1});
  EXPECT_TRUE(aclGetViewOffset(t.get(), &offset) == 0 && offset == 5);
  EXPECT_TRUE(aclGetFormat(t.get(), &format) == 0 && format == 47);
  EXPECT_TRUE(aclGetDataType(t.get(), &dtype) == 0 && dtype == 27);
  EXPECT_EQ(aclSetRawTensorAddr(t.get(), out.data()), 0);
  EXPECT_TRUE(aclGetRawTensorAddr(t.get(), &address) == 0 && address == out.data());
  EXPECT_EQ(
      aclInitTensor(t.get(), nullptr, 0, ACL_FLOAT, nullptr, 0, ACL_FORMAT_ND, nullptr, 0, nullptr),
      0);
  EXPECT_EQ(read(aclGetViewShape, t.get()), Numbers{});
  EXPECT_EQ(aclGetFormat(nullptr, &format), 161001);
  EXPECT_EQ(aclGetFormat(t.get(), nullptr), 161001);
  EXPECT_EQ(aclCreateTensor(nullptr, 1, ACL_FLOAT, nullptr, 0, ACL_FORMAT_ND, nullptr, 0, nullptr),
            nullptr);
  EXPECT_EQ(aclCreateTensor(&offset, ~uint64_t{0}, ACL_FLOAT, nullptr, 0, ACL_FORMAT_ND, nullptr, 0,
                            nullptr),
            nullptr);
  EXPECT_EQ(aclCreateScalar(nullptr, ACL_FLOAT), nullptr);
}

TEST_F(Acl, ArraysKnowTheirSize) {
  const std::array<bool, 3> bools{};
  const std::array<float, 5> floats{};
  const aclBoolArray* const a = aclCreateBoolArray(bools.data(), 3);
  const aclFloatArray* const b = aclCreateFloatArray(floats.data(), 5);
  const aclIntArray* const c = aclCreateIntArray(nullptr, 4);
  uint64_t size = 9;
  EXPECT_TRUE(aclGetBoolArraySize(a, &size) == 0 && size == 3);
  EXPECT_TRUE(aclGetFloatArraySize(b, &size) == 0 && size == 5);
  EXPECT_TRUE(aclGetIntArraySize(c, &size) == 0 && size == 0);
  EXPECT_EQ(aclDestroyBoolArray(a) | aclDestroyFloatArray(b) | aclDestroyIntArray(c) |
                aclDestroyIntArray(nullptr),
            0);
  EXPECT_EQ(aclGetIntArraySize(c, &size), 161002);
}

TEST_F(Acl, AListDestroysItsMembers) {
  const std::array<const aclTensor*, 3> tensors{x_handle.get(), nullptr, x_handle.get()};
  const aclScalar* const scalar = slope.get();
  const aclTensorList* const list = aclCreateTensorList(tensors.data(), 3);
  const aclScalarList* const scalars = aclCreateScalarList(&scalar, 1);
  uint64_t size = 0;
  EXPECT_TRUE(aclGetTensorListSize(list, &size) == 0 && size == 3);
  EXPECT_TRUE(aclGetScalarListSize(scalars, &size) == 0 && size == 1);
  EXPECT_EQ(aclDestroyTensorList(list) | aclDestroyScalarList(scalars), 0);
  EXPECT_TRUE(fails(aclDestroyTensor(x_handle.get()), 161002,
                    {"not a live aclTensor", "a list that owned it"}));
  EXPECT_EQ(aclDestroyScalar(scalar), 161002);
}

TEST_F(Acl, OffsetsCountElementsAndPlainFormatsAreLabels) {
  EXPECT_EQ(launch(plan(tensor({1, 1, 1, 2}, x.data(), 2, ACL_FLOAT, ACL_FORMAT_NCHW).get(),
                        tensor({1, 1, 1, 2}, x.data()).get())),
            0);
  EXPECT_EQ(x.values(), (std::vector<double>{-6, 4, -3, 4}));
}

TEST_F(Acl, TheSlopeMayHaveAnyRealType) {
  for (auto [dtype, code] : {std::pair<aclDataType, uint64_t>(ACL_FLOAT, 0xC0000000),
                             {ACL_FLOAT16, 0xC000},
                             {ACL_BF16, 0xC000},
                             {ACL_INT8, 0xFE},
                             {ACL_INT16, 0xFFFE},
                             {ACL_INT32, 0xFFFFFFFE},
                             {ACL_INT64, ~uint64_t{1}}}) {
    slope.reset(aclCreateScalar(&code, dtype), aclDestroyScalar);
    EXPECT_TRUE(launch(plan()) == 0 && out[0] == 2) << dtype;
  }
  for (auto [dtype, value] :
       {std::pair<aclDataType, double>(ACL_BOOL, 1), {ACL_UINT8, 0}, {ACL_FLOAT16, INFINITY}}) {
    uint64_t code = dtype == ACL_BOOL ? 0x7C01 : 0x7C00;
    slope.reset(aclCreateScalar(&code, dtype), aclDestroyScalar);
    EXPECT_TRUE(launch(plan()) == 0 && out[0] == -value) << dtype;
  }
}

TEST_F(Acl, TheFirstPhaseRefusesWhatNoOperatorTakes) {
  uint64_t size = 0;
  aclOpExecutor* executor = nullptr;
  const auto with = [&](const std::shared_ptr<aclTensor>& self) {
    return aclnnLeakyReluGetWorkspaceSize(self.get(), slope.get(), out_handle.get(), &size,
                                          &executor);
  };
  const auto text = tensor({4}, x.data(), 0, ACL_STRING);
  EXPECT_TRUE(
      fails(with(text), 161002, {"aclnnLeakyReluGetWorkspaceSize: self has aclDataType 13"}));
  EXPECT_TRUE(fails(with(tensor({4}, x.data(), 0, ACL_FLOAT, ACL_FORMAT_FRACTAL_NZ)), 161002,
                    {"self has aclFormat 29"}));
  EXPECT_TRUE(fails(with(tensor(Numbers(9, 1), x.data())), 161002,
                    {"self has rank 9, but may have at most 8"}));
  EXPECT_TRUE(fails(with(tensor({4}, x.data(), -1)), 161002, {"self has offset -1"}));
  EXPECT_TRUE(
      fails(with(tensor({-4}, x.data())), 161002, {"x is f32[-4]", "; x is the argument self"}));
  EXPECT_TRUE(fails(with(tensor({4}, out.data(), 1)), 161002, {"out shares memory with x"}));

  // A null comes before any other fault.
  EXPECT_TRUE(
      fails(aclnnLeakyReluGetWorkspaceSize(text.get(), nullptr, out_handle.get(), &size, &executor),
            161001, {"negativeSlope is null"}));
  EXPECT_EQ(
      aclnnLeakyReluGetWorkspaceSize(text.get(), slope.get(), out_handle.get(), nullptr, &executor),
      161001);
  EXPECT_EQ(
      aclnnLeakyReluGetWorkspaceSize(text.get(), slope.get(), out_handle.get(), &size, nullptr),
      161001);

  aclTensor* const t = x_handle.get();
  EXPECT_TRUE(fails(aclnnGeGluGetWorkspaceSize(t, 0, 2, t, t, &size, &executor), 161002,
                    {"approximate is 2, but must be 0 (erf) or 1 (tanh)"}));
  EXPECT_TRUE(fails(aclnnGeGluGetWorkspaceSize(t, 0, 0, t, nullptr, &size, &executor), 161001,
                    {"outGelu is null"}));
  const auto in_mode = [&](const char* mode) {
    return aclnnDynamicQuantV3GetWorkspaceSize(t, nullptr, nullptr, 2, true, mode, t, t, nullptr,
                                               &size, &executor);
  };
  EXPECT_TRUE(fails(in_mode("PerToken"), 161002, {"quantMode is \"PerToken\""}));
  EXPECT_EQ(in_mode(nullptr), 161001);
  EXPECT_EQ(executor, nullptr);
}

}  // namespace
}  // namespace foothill::testing
