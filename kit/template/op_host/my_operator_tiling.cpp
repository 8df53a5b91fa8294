#include <algorithm>

#include "../op_kernel/my_operator_tiling_data.h"
#include "../op_kernel/my_operator_tiling_key.h"
#include "log/log.h"
#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"
#include "util/math_util.h"

namespace optiling {
namespace {

using Ops::Base::CeilAlign;
using Ops::Base::CeilDiv;
using Ops::Base::FloorAlign;

constexpr int64_t kBlockBytes = 32;
constexpr int64_t kLeastBytesPerCore = 4096;
constexpr int64_t kBuffers = 4;  // Two each way.

struct MyOperatorCompileInfo {};

ge::graphStatus Tiling(gert::TilingContext* context) {
  const gert::StorageShape* x = context->GetInputShape(0);
  const gert::StorageShape* y = context->GetOutputShape(0);
  const auto* slope = context->GetAttrs()->GetAttrPointer<float>(0);
  auto* tiling = context->GetTilingData<MyOperatorTilingData>();
  OP_CHECK_NULL_WITH_CONTEXT(context, x);
  OP_CHECK_NULL_WITH_CONTEXT(context, y);
  OP_CHECK_NULL_WITH_CONTEXT(context, slope);
  OP_CHECK_NULL_WITH_CONTEXT(context, tiling);
  OP_CHECK_IF(x->GetStorageShape() != y->GetStorageShape(),
              OP_LOGE(context, "y must have the shape of x"), return ge::GRAPH_FAILED);

  const ge::DataType dtype = context->GetInputDesc(0)->GetDataType();
  const int64_t width = ge::GetSizeByDataType(dtype);
  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  uint64_t ubBytes = 0;
  platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubBytes);

  // Shares and tiles are whole blocks, so only the last tile of the last core has a tail.
  const int64_t block = kBlockBytes / width;
  const int64_t total = x->GetStorageShape().GetShapeSize();
  const int64_t share = CeilDiv(total, static_cast<int64_t>(platform.GetCoreNumAiv()));
  tiling->total = total;
  tiling->perCore = CeilAlign(std::max(share, kLeastBytesPerCore / width), block);
  tiling->perTile = std::min(tiling->perCore,
                             FloorAlign(static_cast<int64_t>(ubBytes) / kBuffers / width, block));
  tiling->slope = *slope;

  context->SetBlockDim(std::max<int64_t>(CeilDiv(total, tiling->perCore), 1));
  context->GetWorkspaceSizes(1)[0] = 0;
  ASCENDC_TPL_SEL_PARAM(context, static_cast<uint32_t>(dtype));
  return ge::GRAPH_SUCCESS;
}

ge::graphStatus Parse(gert::TilingParseContext* /*context*/) { return ge::GRAPH_SUCCESS; }

}  // namespace

IMPL_OP_OPTILING(MyOperator).Tiling(Tiling).TilingParse<MyOperatorCompileInfo>(Parse);

}  // namespace optiling
