// It has a built-in operator's name and another signature: it takes a list, and works in place.

#include "../op_kernel/leaky_relu_tiling.h"
#include "register/op_def_registry.h"

namespace ops {

static ge::graphStatus Tiling(gert::TilingContext* context) {
  const gert::StorageShape* const first = context->GetDynamicInputShape(0, 0);
  for (size_t i = 1; context->GetDynamicInputShape(0, i) != nullptr; ++i) {
    if (*context->GetDynamicInputShape(0, i) != *first) return ge::GRAPH_FAILED;
  }
  *context->GetTilingData<LeakyReluTiling>() = {
      Split::among(4, first->GetStorageShape().GetShapeSize(), context),
      *context->GetAttrs()->GetFloat(0)};
  return ge::GRAPH_SUCCESS;
}

struct LeakyRelu : OpDef {
  explicit LeakyRelu(const char* name) : OpDef(name) {
    Input("x").ParamType(DYNAMIC).DataType({ge::DT_FLOAT});
    Output("x").ParamType(DYNAMIC).DataType({ge::DT_FLOAT});
    Attr("slope").AttrType(OPTIONAL).Float(0.5F);
    AICore().SetTiling(Tiling);
  }
};

OP_ADD(LeakyRelu);

}  // namespace ops
