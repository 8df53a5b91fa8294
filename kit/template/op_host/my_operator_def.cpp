#include "register/op_def_registry.h"

namespace ops {

class MyOperator : public OpDef {
 public:
  explicit MyOperator(const char* name) : OpDef(name) {
    // Each position of the lists is one legal mix of types.
    Input("x")
        .ParamType(REQUIRED)
        .DataType({ge::DT_FLOAT16, ge::DT_FLOAT})
        .Format({ge::FORMAT_ND, ge::FORMAT_ND})
        .UnknownShapeFormat({ge::FORMAT_ND, ge::FORMAT_ND})
        .AutoContiguous();
    Output("y")
        .ParamType(REQUIRED)
        .DataType({ge::DT_FLOAT16, ge::DT_FLOAT})
        .Format({ge::FORMAT_ND, ge::FORMAT_ND})
        .UnknownShapeFormat({ge::FORMAT_ND, ge::FORMAT_ND});
    Attr("negative_slope").AttrType(OPTIONAL).Float(0.01F);
    AICore().AddConfig("ascend910b");
  }
};

OP_ADD(MyOperator);

}  // namespace ops
