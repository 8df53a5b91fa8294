// What every row of the table must do.

#include <algorithm>
#include <cmath>
#include <tuple>

#include "support/harness.h"

namespace foothill::testing {
namespace {

constexpr int kViews = static_cast<int>(View::broadcast_columns) + 1;

class Kernels : public ::testing::TestWithParam<std::tuple<std::size_t, std::string_view>> {
 protected:
  void SetUp() override { Settings::use(std::get<1>(GetParam())); }

  static const Operator& op() { return operators()[std::get<0>(GetParam())]; }

  /// A sample of the cases, for shapes too large to run them all.
  std::vector<Case> some_cases(const Shape& shape, std::size_t count) {
    std::vector<Case> chosen;
    std::ranges::sample(op().cases(shape), std::back_inserter(chosen), static_cast<Index>(count),
                        random);
    return chosen;
  }

  View any_view() { return static_cast<View>(random() % kViews); }

  Settings settings;
  Random random{seed()};
};

TEST_P(Kernels, WidthsAroundEachVectorBoundary) {
  for (const Index boundary : {2, 4, 8, 16, 32, 64, 128, 256}) {
    for (const Index width : {boundary - 1, boundary, boundary + 1}) {
      for (const Case& call : op().cases({width % 2 + 1, width})) {
        ASSERT_TRUE(runs_right(call, make_arrays(call, random, all_dense)));
      }
    }
  }
}

TEST_P(Kernels, EachViewWithAndWithoutStreaming) {
  for (int view = 0; view < kViews; ++view) {
    for (const Shape& shape : {Shape{2, 5, 7}, Shape{3, 333}, Shape{17, 64}}) {
      for (const Case& call : some_cases(shape, 40)) {
        settings.stream_always(random() % 2 == 0);
        ASSERT_TRUE(runs_right(
            call, make_arrays(call, random, [&](std::size_t) { return static_cast<View>(view); })));
      }
    }
  }
}

TEST_P(Kernels, AFirstInputThatIsStridedAcrossSeveralTiles) {
  for (const View view : {View::transposed, View::every_other, View::reversed}) {
    for (const Case& call : some_cases({2, 70, 66}, op().streams ? 30 : 1)) {
      const auto view_of = [&](std::size_t operand) { return operand == 0 ? view : View::dense; };
      ASSERT_TRUE(runs_right(call, make_arrays(call, random, view_of)));
    }
  }
}

TEST_P(Kernels, MixedViewsOfRandomShapes) {
  for (int round = 0; round < 50; ++round) {
    Shape shape;
    Index room = 8000;
    for (auto axes = 2 + random() % 3; axes > 0; --axes) {
      const auto most =
          static_cast<Index>(std::pow(room, std::uniform_real_distribution()(random)));
      shape.push_back(axes == 1 ? room / most : most);
      room /= most;
    }
    for (const Case& call : some_cases(shape, 4)) {
      settings.stream_always(random() % 2 == 0);
      ASSERT_TRUE(
          runs_right(call, make_arrays(call, random, [&](std::size_t) { return any_view(); })));
    }
  }
}

TEST_P(Kernels, SpecialValues) {
  for (const double share : {0.01, 0.5}) {
    for (const Shape& shape : {Shape{3, 70}, Shape{60, 2}}) {
      for (const Case& call : op().cases(shape)) {
        ASSERT_TRUE(runs_right(call, make_arrays(call, random, all_dense, Memory::guarded, share)));
      }
    }
  }
}

TEST_P(Kernels, SameBitsAtEveryThreadCount) {
  for (const Shape& shape : {Shape{301, 257}, Shape{3, 2, 13000}, Shape{9000, 8}}) {
    for (const Case& call : some_cases(shape, 8)) {
      settings.stream_always(random() % 2 == 0);
      const bool dense = random() % 2 == 0;
      const Arrays arrays =
          make_arrays(call, random, [&](std::size_t) { return dense ? View::dense : any_view(); });
      const Bytes before = snapshot(arrays);
      cpu::set_num_threads(1);
      ASSERT_TRUE(runs_right(call, arrays));
      const Bytes alone = snapshot(arrays);
      for (const int threads : {2, 3}) {
        for (std::size_t i = 0; i < arrays.size(); ++i)
          std::ranges::copy(before[i], arrays[i].storage().begin());
        cpu::set_num_threads(threads);
        BoundCall(call, arrays).run();
        ASSERT_TRUE(snapshot(arrays) == alone) << call.label << " on " << threads << " threads";
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Table, Kernels,
                         ::testing::Combine(::testing::Range<std::size_t>(0, operators().size()),
                                            ::testing::ValuesIn(all_targets())),
                         [](const auto& row) {
                           return fmt::format("{}_{}", operators()[std::get<0>(row.param)].name,
                                              std::get<1>(row.param));
                         });

class Contracts : public ::testing::TestWithParam<std::size_t> {
 protected:
  void SetUp() override { FOOTHILL_SKIP_WITHOUT(test_device()); }

  static const Operator& op() { return operators()[GetParam()]; }

  Random random{seed()};
};

TEST_P(Contracts, EmptyTensorsSucceed) {
  for (const Shape& shape : {Shape{0, 8}, Shape{3, 0}, Shape{0, 3, 8}, Shape{2, 0, 8}}) {
    for (const Case& call : op().cases(shape)) {
      const Arrays arrays = make_arrays(call, random, all_dense, Memory::device);
      ASSERT_TRUE(runs_right(call, arrays));
      ASSERT_TRUE(!call.aclnn.first || BoundCall(call, arrays).run_aclnn() == ACLNN_SUCCESS)
          << aclGetRecentErrMsg();
    }
  }
}

TEST_P(Contracts, AclnnGivesTheSameResults) {
  for (const View view : {View::dense, View::transposed}) {
    for (const Case& call : op().cases({2, 3, 20})) {
      if (!call.aclnn.first) continue;
      const Arrays arrays =
          make_arrays(call, random, [&](std::size_t) { return view; }, Memory::device);
      ASSERT_EQ(BoundCall(call, arrays).run_aclnn(), ACLNN_SUCCESS) << aclGetRecentErrMsg();
      ASSERT_TRUE(is_right(call, arrays));
    }
  }
}

TEST_P(Contracts, OnTheCpuNeedAWorkspaceOnlyIfTheyDoNotStream) {
  for (const Case& call : op().cases({1 << 14, 1 << 14})) {
    Layouts layouts(call.inputs.begin(), call.inputs.end());
    layouts.insert(layouts.end(), call.outputs.begin(), call.outputs.end());
    ASSERT_EQ(call.plan(layouts).workspace_bytes() == 0, op().streams) << call.label;
  }
}

TEST_P(Contracts, RefusalsNameTheCauseAndWriteNothing) {
  for (const auto& [call, kind, message] : op().refusals()) {
    const Arrays arrays = make_arrays(call, random, all_dense, Memory::device);
    const Bytes before = snapshot(arrays);
    const BoundCall bound(call, arrays);
    try {
      bound.run();
      ADD_FAILURE() << "accepted: " << message;
    } catch (const Error& error) {
      EXPECT_EQ(error.what(), op().name + ": " + message);
      EXPECT_EQ(error.kind(), kind) << message;
    }
    if (call.aclnn.first) {
      const bool missing = kind == Error::Kind::missing;
      EXPECT_EQ(bound.run_aclnn(), missing ? 161001 : 161002) << message;
      EXPECT_TRUE(contains(aclGetRecentErrMsg(), missing ? " is null, but is required" : message));
    }
    EXPECT_TRUE(snapshot(arrays) == before) << message;
  }
}

TEST_P(Contracts, AnOutputMayShareMemoryOnlyInPlace) {
  for (const Case& call : op().cases({8, 300})) {
    const Arrays apart = make_arrays(call, random, all_dense);
    const Array& input = apart[0];
    const Array& output = apart[call.inputs.size()];
    std::vector<const void*> inputs;
    std::vector<void*> outputs;
    for (std::size_t i = 0; i < apart.size(); ++i) {
      i < call.inputs.size() ? inputs.push_back(apart[i].data())
                             : outputs.push_back(apart[i].data());
    }
    const BoundCall bound(call, apart);
    const Plan plan = bound.plan();
    bound.run(plan);

    outputs[0] = input.data();
    if (op().works_in_place && input.shape() == output.shape() &&
        bits(input.dtype()) == bits(output.dtype())) {
      plan.run(inputs, outputs);
      ASSERT_TRUE(std::ranges::equal(input.storage(), output.storage())) << call.label;
    }
    inputs[0] = output.data();
    outputs[0] = static_cast<std::byte*>(output.data()) - 16;
    ASSERT_TRUE(contains(error_of([&] { plan.run(inputs, outputs); }), " shares memory with "))
        << call.label;
  }
}

INSTANTIATE_TEST_SUITE_P(Table, Contracts, ::testing::Range<std::size_t>(0, operators().size()),
                         [](const auto& row) { return operators()[row.param].name; });

}  // namespace
}  // namespace foothill::testing
