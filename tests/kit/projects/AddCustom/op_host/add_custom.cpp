// The older layout: one host file, tiling data from macros, and plain numbers for keys.

#include "add_custom_tiling.h"
#include "register/op_def_registry.h"

namespace optiling {

static ge::graphStatus TilingFunc(gert::TilingContext* context) {
  const gert::TypedContinuousVector<int64_t>* addends = context->GetAttrs()->GetListInt(0);
  if (addends->GetSize() > 3) return ge::GRAPH_FAILED;
  std::array<int16_t, 3> padded{};
  std::copy_n(addends->GetData(), addends->GetSize(), padded.begin());

  TilingData tiling;
  tiling.set_total(context->GetInputShape(0)->GetOriginShape().GetShapeSize());
  tiling.share.set_tile_blocks(64);
  tiling.share.set_per_core(Ops::Base::CeilAlign(tiling.get_total() / 8 + 1, 16U));
  tiling.set_addends(padded.data());
  tiling.SaveToBuffer(context->GetRawTilingData()->GetData(),
                      context->GetRawTilingData()->GetCapacity());
  context->GetRawTilingData()->SetDataSize(TilingData::GetDataSize());
  context->SetBlockDim(8);
  context->SetTilingKey(addends->GetSize() == 0 ? 10 : 20);
  return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ops {

class AddCustom : public OpDef {
 public:
  explicit AddCustom(const char* name) : OpDef(name) {
    const std::vector<ge::DataType> types{ge::DT_FLOAT16, ge::DT_INT32};
    this->Input("x").ParamType(REQUIRED).DataType(types);
    this->Input("y").ParamType(REQUIRED).DataType(types);
    this->Output("z").ParamType(REQUIRED).DataType(types);
    this->Attr("addends").AttrType(OPTIONAL).ListInt({});
    this->SetInferShape(Ops::Base::InferShape4Elewise);
    this->AICore().SetTiling(optiling::TilingFunc).AddConfig("ascend910b");
  }
};

OP_ADD(AddCustom);

}  // namespace ops
