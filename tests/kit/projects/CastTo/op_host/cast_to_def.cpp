// Every mix of two lists of types, with a required attribute that chooses the output's.

#include "../../split.h"
#include "register/op_def_registry.h"

namespace ops {

struct CastTo : OpDef {
  explicit CastTo(const char* name) : OpDef(name) {
    Input("x").DataTypeList({ge::DT_FLOAT16, ge::DT_BF16});
    Output("y").DataTypeList({ge::DT_FLOAT, ge::DT_INT32});
    Attr("dst_type").AttrType(REQUIRED).Int();
    OpAICoreConfig config;
    config.DynamicShapeSupportFlag(true).ExtendCfgInfo("opFile.value", "cast_kernel");
    AICore().AddConfig("ascend910b", config);
  }
};

OP_ADD(CastTo);

IMPL_OP_INFERSHAPE(CastTo)
    .InferShape(Ops::Base::InferShape4Elewise)
    .InferDataType([](gert::InferDataTypeContext* context) {
      return context->SetOutputDataType(0,
                                        static_cast<ge::DataType>(*context->GetAttrs()->GetInt(0)));
    });

IMPL_OP_OPTILING(CastTo).Tiling([](gert::TilingContext* context) {
  using namespace Ops::NN::OpTiling;
  const gert::Shape& shape = EnsureNotScalar(context->GetInputShape(0)->GetStorageShape());
  *context->GetTilingData<Split>() = Split::among(48, shape.GetShapeSize(), context);
  return ge::GRAPH_SUCCESS;
});

}  // namespace ops
