// What a project's host code is given.

#include "ascendc/host/test_cases.h"
#include "ascendc/host_api/tiling/template_argument.h"

namespace {

using namespace Ops::Base;
using Shapes = std::vector<std::vector<std::int64_t>>;

static_assert(CeilDiv(7, 2) == 4 && CeilDiv(8U, 2U) == 4 && CeilDiv(-7, 2) == -3 &&
              CeilDiv(7, 0) == 7);
static_assert(FloorDiv(7, 2) == 3 && FloorDiv(7, 0) == 7 && FloorAlign(7, 4) == 4 &&
              FloorAlign(7, 0) == 0);
static_assert(CeilAlign(33, std::int64_t{32}) == 64 && CeilAlign<std::uint64_t>(7, 0) == 0);
static_assert(std::is_same_v<decltype(CeilDiv<int>(7U, sizeof(float))), int>);
static_assert(CeilDiv(UINT64_MAX, std::uint64_t{2}) == std::uint64_t{1} << 63);

ASCENDC_TPL_ARGS_DECL(Keyed,
                      ASCENDC_TPL_UINT_DECL(mode, 3, ASCENDC_TPL_UI_MIX, 2, 10, 11, 20, 21, 5),
                      ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_BF16, ASCENDC_TPL_OUTPUT(0)),
                      ASCENDC_TPL_BOOL_DECL(flag, 0, 1));

TEST(KitHost, AKeyHoldsPositionsAndCodesFromItsLowestBits) {
  EXPECT_EQ(GET_TPL_TILING_KEY(10, ge::DT_FLOAT, false), 0U);
  EXPECT_EQ(GET_TPL_TILING_KEY(21, ge::DT_BF16, true), 3U + (27 << 3) + (1 << 11));
  EXPECT_EQ(GET_TPL_TILING_KEY(5, C_DT_FLOAT, 0), 4U);
  EXPECT_EQ(GET_TPL_TILING_KEY(12, ge::DT_FLOAT, false), UINT64_MAX);
  EXPECT_EQ(GET_TPL_TILING_KEY(10), UINT64_MAX);
}

TEST(KitHost, ShapesTypesAndCheckedCopies) {
  gert::Shape shape{2, 3};
  shape.SetDim(2, 4);
  EXPECT_EQ(ToString(shape), "[2, 3, 4]");
  EXPECT_EQ(shape.GetShapeSize(), 24);
  EXPECT_EQ(gert::Shape({INT64_MAX, 2}).GetShapeSize(), gert::Shape::kInvalidDimValue);
  EXPECT_THROW(shape.SetDim(25, 1), std::out_of_range);
  EXPECT_EQ(EnsureNotScalar({}), gert::Shape{1});

  std::uint32_t bytes = 0;
  EXPECT_TRUE(ge::TypeUtils::GetDataTypeLength(ge::DT_BF16, bytes));
  EXPECT_FALSE(ge::TypeUtils::GetDataTypeLength(ge::DT_UNDEFINED, bytes));
  EXPECT_EQ(bytes, 2U);
  EXPECT_NE(memset_s(&bytes, sizeof bytes, 1, 5), EOK);
  EXPECT_NE(memcpy_s(&bytes, sizeof bytes, &shape, 5), EOK);
  EXPECT_EQ(memset_s(&bytes, sizeof bytes, 1, 1), EOK);
  EXPECT_EQ(bytes, 1U);
}

IMPL_OP_INFERSHAPE(Broadcasting).InferShape(InferShape4Broadcast);

TEST(KitHost, StockInferenceBroadcasts) {
  const auto call = [](const gert::Shape& a, const gert::Shape& b) {
    const auto tensor = [](const gert::Shape& shape) {
      return gert::InfershapeContextPara::TensorDescription({shape, shape}, ge::DT_FLOAT,
                                                            ge::FORMAT_ND);
    };
    return gert::InfershapeContextPara("Broadcasting", {tensor(a), tensor(b)}, {tensor({})});
  };
  ExecuteTestCase(call({3, 1}, {2, 1, 4}), ge::GRAPH_SUCCESS, Shapes{{2, 3, 4}});
  ExecuteTestCase(call({-1, 1, 5}, {3, -1, -1}), ge::GRAPH_SUCCESS, Shapes{{3, -1, 5}});
  ExecuteTestCase(call({3}, {-2}), ge::GRAPH_SUCCESS, Shapes{{-2}});
  ExecuteTestCase(call({3}, {4}), ge::GRAPH_FAILED);
}

ge::graphStatus read_everything(gert::TilingContext* context) {
  const gert::RuntimeAttrs* const attributes = context->GetAttrs();
  std::uint64_t ub = 0;
  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ub);
  *context->GetTilingData<std::array<std::int64_t, 7>>() = {
      *attributes->GetAttrPointer<std::int32_t>(0),
      static_cast<std::int64_t>(*attributes->GetFloat(1) * 4),
      attributes->GetStr(2)[1],
      attributes->GetListInt(3)->GetData()[1],
      *context->GetCompileInfo<int>(),
      platform.GetCoreNumAiv(),
      static_cast<std::int64_t>(ub)};
  context->GetWorkspaceSizes(2)[1] = platform.GetLibApiWorkSpaceSize();
  const bool are_null = attributes->GetBool(4) == nullptr && context->GetInputDesc(1) == nullptr &&
                        context->GetDynamicInputShape(0, 1) == nullptr &&
                        context->GetTilingData<std::array<char, 4097>>() == nullptr;
  return are_null ? context->SetTilingKey(9) : ge::GRAPH_FAILED;
}

IMPL_OP_OPTILING(Reading)
    .Tiling(read_everything)
    .TilingParse<int>([](gert::TilingParseContext* context) {
      *context->GetCompiledInfo<int>() = 77;
      return ge::GRAPH_SUCCESS;
    });

TEST(KitHost, ATilingTestGivesItsOwnPlatformAndCompileInfo) {
  const std::vector<gert::TilingContextPara::OpAttr> attributes{
      {"a", -3}, {"b", 1.5}, {"c", "AB"}, {"d", std::vector<std::int64_t>{8, 9}}};
  const gert::TilingContextPara::Tensors one{{{{4}, {4}}, ge::DT_FLOAT, ge::FORMAT_ND}};
  int own = 5;
  ExecuteTestCase({"Reading", one, one, attributes, &own, 64, 262144, 4096}, ge::GRAPH_SUCCESS, 9,
                  "-3 6 66 9 5 64 262144 ", {0, 16 << 20});
  ExecuteTestCase({"Reading", one, one, attributes, nullptr, 8, 100}, ge::GRAPH_SUCCESS, 9,
                  "-3 6 66 9 77 8 100 ", {0, 16 << 20});
  TilingInfo result;
  EXPECT_THROW(ExecuteTiling({"Unknown", one, one}, result), std::invalid_argument);
}

}  // namespace
