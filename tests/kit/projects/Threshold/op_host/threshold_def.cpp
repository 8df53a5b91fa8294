// Compare and select, with an optional input, a scalar one, a string and a key of two parameters.

#include "../../split.h"
#include "../op_kernel/threshold_tiling_key.h"
#include "register/op_def_registry.h"

namespace ops {

static ge::graphStatus Tiling(gert::TilingContext* context) {
  const std::map<std::string, uint64_t> modes{{"less", 0}, {"greater", 1}, {"at least", 4}};
  const auto mode = modes.find(context->GetAttrs()->GetStr(0));
  if (mode == modes.end()) return ge::GRAPH_FAILED;
  *context->GetTilingData<Split>() =
      Split::among(48, context->GetInputShape(0)->GetStorageShape().GetShapeSize(), context);
  return context->SetTilingKey(
      GET_TPL_TILING_KEY(mode->second, context->GetOptionalInputShape(2) != nullptr));
}

struct Threshold : OpDef {
  explicit Threshold(const char* name) : OpDef(name) {
    const std::vector<ge::DataType> types{ge::DT_FLOAT, ge::DT_FLOAT16};
    Input("x").DataType(types);
    Input("limit").DataType(types).Scalar();
    Input("other").ParamType(OPTIONAL).DataType(types);
    Output("y").DataType(types);
    Attr("keep").AttrType(OPTIONAL).String("greater");
  }
};

OP_ADD(Threshold);
IMPL_OP_INFERSHAPE(Threshold).InferShape(Ops::Base::InferShape4Broadcast);
IMPL_OP_OPTILING(Threshold).Tiling(Tiling);

}  // namespace ops
