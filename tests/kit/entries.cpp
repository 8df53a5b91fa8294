// The generated aclnn entries of some projects.

#include <dlfcn.h>

#include <thread>

#include "acl/acl.h"
#include "aclnn_fill_v2.h"
#include "aclnn_leaky_relu.h"
#include "aclnn_my_operator.h"
#include "aclnn_threshold.h"
#include "support/failures.h"

namespace foothill::testing {
namespace {

Array on_device(const TensorSpec& spec, View view = View::dense) {
  return Array(spec, view, Memory::device);
}

/// Both phases. The arguments are those of the first, but for its last two.
template <class First, class... Arguments>
aclnnStatus call(First first, SecondPhase second, const Arguments&... arguments) {
  const auto plan = [&](aclTensor* const* /*tensors*/, std::uint64_t* size,
                        aclOpExecutor** executor) { return first(arguments..., size, executor); };
  return AclnnEntry{plan, second}(nullptr);
}

aclnnStatus leaky(const Tensor& x, const Tensor& y, double slope = 0.5) {
  return call(aclnnMyOperatorGetWorkspaceSize, aclnnMyOperator, describe(x).get(), slope,
              describe(y).get());
}

void expect_halved(const Array& x, const Array& y) {
  for (Index i = 0; i < x.size(); ++i) ASSERT_EQ(y[i], x[i] < 0 ? x[i] / 2 : x[i]) << i;
  EXPECT_TRUE(y.margins_intact());
}

class Entry : public ::testing::Test {
 protected:
  void SetUp() override { aclGetRecentErrMsg(); }

  Array x{{DType::f32, {4}}, {-2, 1, -6, 4}, Memory::device};
  Array y = on_device(x.layout());
};

TEST_F(Entry, TakesEveryLayoutOfEachColumn) {
  for (const DType dtype : {DType::f16, DType::f32}) {
    for (const View view : {View::dense, View::misaligned, View::padded, View::every_fifth,
                            View::transposed, View::column_major, View::reversed}) {
      SCOPED_TRACE(name(view));
      const TensorSpec spec{dtype, {3, 37, 53}};
      const Array from = on_device(spec, view);
      for (Index i = 0; i < from.size(); ++i) from.set(i, static_cast<double>(i % 1999 - 1000));
      for (const Array& to : {on_device(spec), on_device(spec, view)}) {
        ASSERT_EQ(leaky(from, to), 0) << aclGetRecentErrMsg();
        expect_halved(from, to);
      }
    }
  }
}

TEST_F(Entry, WorksInPlaceAndOnNothing) {
  EXPECT_EQ(leaky(x, x), 0);
  EXPECT_EQ(x.values(), (std::vector<double>{-1, 1, -3, 4}));
  const Array empty = on_device({DType::f32, {0, 5}});
  EXPECT_EQ(leaky(empty, empty), 0);
}

TEST_F(Entry, RefusesBadArgumentsAndWritesNothing) {
  EXPECT_TRUE(fails(leaky(x, {}), 161001, {"aclnnMyOperatorGetWorkspaceSize: y is null"}));
  EXPECT_TRUE(fails(
      leaky(on_device({DType::f16, {4}}), y), 161002,
      {"MyOperator: x is f16, y is f32, but its definition allows only (f16, f16), (f32, f32)"}));
  EXPECT_TRUE(fails(leaky(on_device({DType::f32, {5}}), y), 161002,
                    {"its tiling refuses a call where x is f32[5], y is f32[4]: ",
                     "my_operator_tiling.cpp:", "y must have the shape of x"}));
  EXPECT_TRUE(fails(leaky({x.data(), DType::f32, {4}}, {y.data(), DType::f32, {4}, {0}}), 161002,
                    {"y shares memory with itself"}));
  const Shape large{1 << 20};
  EXPECT_TRUE(fails(leaky({x.data(), DType::f32, large}, {x.data(), DType::f32, large}), 161002,
                    {"x needs 4194304 bytes"}));
  EXPECT_EQ(y.code(0), on_device(y.layout()).code(0));
}

TEST_F(Entry, HasARepeatableExecutorThatThreadsMayShare) {
  const auto output = describe(y);
  std::uint64_t size = 1;
  aclOpExecutor* executor = nullptr;
  ASSERT_EQ(aclnnMyOperatorGetWorkspaceSize(describe(x).get(), 0.5, output.get(), &size, &executor),
            0);
  EXPECT_EQ(size, 0U);
  ASSERT_EQ(aclSetAclOpExecutorRepeatable(executor), 0);
  EXPECT_EQ(aclnnMyOperator(nullptr, 0, executor, nullptr), 0);
  const Array other = on_device(x.layout());
  ASSERT_EQ(aclSetOutputTensorAddr(executor, 0, output.get(), other.data()), 0);
  std::jthread([&] {
    use_device();
    EXPECT_EQ(aclnnMyOperator(nullptr, 0, executor, nullptr), 0);
  }).join();
  expect_halved(x, y);
  expect_halved(x, other);
  EXPECT_TRUE(
      fails(aclnnThreshold(nullptr, 0, executor, nullptr), 161002, {"comes from aclnnMyOperator"}));
  EXPECT_EQ(aclDestroyAclOpExecutor(executor), 0);
}

TEST_F(Entry, TakesAScalarAStringAndAnOptionalInput) {
  const Array other({DType::f32, {4}}, {10, 20, 30, 40}, Memory::device);
  const auto threshold = [&](const Tensor& otherwise, const char* keep, double limit = 1) {
    return call(aclnnThresholdGetWorkspaceSize, aclnnThreshold, describe(x).get(),
                describe(limit).get(), describe(otherwise).get(), keep, describe(y).get());
  };
  EXPECT_EQ(threshold({}, nullptr), 0);
  EXPECT_EQ(y.values(), (std::vector<double>{0, 0, 0, 4}));
  EXPECT_EQ(threshold(other, "less", -2), 0);
  EXPECT_EQ(y.values(), (std::vector<double>{10, 20, -6, 40}));
  EXPECT_EQ(threshold({}, "at least"), 0);
  EXPECT_EQ(y.values(), (std::vector<double>{0, 1, 0, 4}));

  // The mode is the third of two bits, and the flag is the next bit.
  EXPECT_TRUE(
      fails(threshold(other, "at least"), 561002,
            {"the tiling key is 6 (set at ", "threshold_def.cpp:", "allows only [0, 1, 2, 4, 5]"}));
  EXPECT_TRUE(fails(threshold(on_device({DType::f32, {0}}), "less"), 507035,
                    {"aclnnThreshold: Threshold: ", "barriers.h:", "core 0: DataCopyPad: "}));
  EXPECT_TRUE(fails(call(aclnnThresholdGetWorkspaceSize, aclnnThreshold, describe(x).get(), nullptr,
                         nullptr, nullptr, describe(y).get()),
                    161001, {"limit is left out, but is required"}));
}

TEST_F(Entry, GivesTheHostAnArrayOrATensorsValues) {
  const Array filled = on_device({DType::i16, {2, 3}});
  const auto fill = [&](auto first, const auto& dims, double value) {
    return call(first, aclnnFillV2, dims.get(), describe(value).get(), describe(filled).get());
  };
  const auto lengths = describe(std::vector<Index>{2, 3});
  EXPECT_EQ(fill(aclnnFillV2GetWorkspaceSize, lengths, -5), 0);
  EXPECT_EQ(filled.values(), std::vector<double>(6, -5));
  const Array dims = on_device({DType::i32, {2}}, View::every_fifth);
  dims.set(0, 2);
  dims.set(1, 3);
  EXPECT_EQ(fill(aclnnFillV2TensorGetWorkspaceSize, describe(dims), 9), 0);
  EXPECT_EQ(filled.values(), std::vector<double>(6, 9));

  EXPECT_TRUE(fails(fill(aclnnFillV2GetWorkspaceSize, lengths, 40000), 161002,
                    {"value is [40000], y is i16"}));
  EXPECT_TRUE(fails(fill(aclnnFillV2TensorGetWorkspaceSize,
                         describe(Tensor(dims.data(), DType::i32, {1 << 20})), 9),
                    161002, {"dims needs 4194304 bytes"}));
  EXPECT_TRUE(fails(fill(aclnnFillV2GetWorkspaceSize, describe(std::vector<Index>{20, 3}), 1),
                    507035, {"it needs bytes 0 to 120 of y, which has only 12"}));
}

TEST_F(Entry, WinsOverABuiltInOperatorThatIsLinkedFirst) {
  const Array strided = on_device(x.layout(), View::every_other);
  for (Index i = 0; i < 4; ++i) strided.set(i, -8);
  const auto first = describe(x);
  const auto second = describe(strided);
  const std::array members{first.get(), second.get()};
  ASSERT_EQ(call(aclnnLeakyReluGetWorkspaceSize, aclnnLeakyRelu, list_of(members).get(), 0.25), 0)
      << aclGetRecentErrMsg();
  EXPECT_EQ(x.values(), (std::vector<double>{-0.5, 1, -1.5, 4}));
  EXPECT_EQ(strided.values(), std::vector<double>(4, -2));

  void* const library = dlopen("libcust_opapi.so.leaky_relu", RTLD_NOW | RTLD_NOLOAD);
  EXPECT_EQ(dlsym(library, "aclnnLeakyRelu"), reinterpret_cast<void*>(aclnnLeakyRelu));
  EXPECT_NE(dlsym(RTLD_DEFAULT, "aclnnLeakyRelu"), reinterpret_cast<void*>(aclnnLeakyRelu));
}

}  // namespace
}  // namespace foothill::testing
