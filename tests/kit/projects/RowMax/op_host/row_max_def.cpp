// A reduction with two outputs.

#include "experimental/math/row_max/op_kernel/row_max_tiling_data.h"
#include "register/op_def_registry.h"

namespace {

ge::graphStatus InferShape(gert::InferShapeContext* context) {
  gert::Shape shape = *context->GetInputShape(0);
  OP_CHECK_IF(shape.GetDimNum() != 2,
              OP_LOGE(context->GetNodeName(), "x has rank %zu", shape.GetDimNum()),
              return ge::GRAPH_FAILED);
  shape.SetDim(1, 1);
  if (!*context->GetAttrs()->GetBool(0)) shape.SetDimNum(1);
  *context->GetOutputShape(0) = *context->GetOutputShape(1) = shape;
  return ge::GRAPH_SUCCESS;
}

ge::graphStatus Tiling(gert::TilingContext* context) {
  const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
  OP_CHECK_IF(shape[1] < 1 || shape[1] > 16384,
              OP_LOGE(context, "a row has %ld elements", shape[1]), return ge::GRAPH_FAILED);
  *context->GetTilingData<RowMaxTilingData>() = {shape[0], static_cast<int32_t>(shape[1])};
  return context->SetBlockDim(std::min<int64_t>(shape[0], Ops::Base::GetAivCoreNum(context)));
}

struct RowMax : ops::OpDef {
  explicit RowMax(const char* name) : OpDef(name) {
    Input("x").DataType({ge::DT_FLOAT});
    Output("value").DataType({ge::DT_FLOAT});
    Output("index").DataType({ge::DT_INT32});
    Attr("keep_dim").AttrType(ops::OPTIONAL).Bool(false);
  }
};

OP_ADD(RowMax);
IMPL_OP_INFERSHAPE(RowMax).InferShape(InferShape);
IMPL_OP_OPTILING(RowMax).Tiling(Tiling);

}  // namespace
