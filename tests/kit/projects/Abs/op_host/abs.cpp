// The older layout with a plain struct, no inference and no case file.

#include "../../split.h"
#include "register/op_def_registry.h"

namespace ops {

struct Abs : OpDef {
  explicit Abs(const char* name) : OpDef(name) {
    Input("x").DataType({ge::DT_FLOAT16, ge::DT_FLOAT}).FormatList({ge::FORMAT_ND});
    Output("y").DataType({ge::DT_FLOAT16, ge::DT_FLOAT}).FormatList({ge::FORMAT_ND});
    AICore().SetTiling([](gert::TilingContext* context) {
      *context->GetTilingData<Split>() =
          Split::among(40, context->GetInputTensor(0)->GetShapeSize(), context);
      return ge::GRAPH_SUCCESS;
    });
  }
};

OP_ADD(Abs);

}  // namespace ops
