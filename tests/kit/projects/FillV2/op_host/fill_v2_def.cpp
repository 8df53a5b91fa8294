// The host reads an input's values, which give the output's shape.

#include "../../split.h"
#include "register/op_def_registry.h"

namespace ops {

static ge::graphStatus InferShape(gert::InferShapeContext* context) {
  const gert::Tensor* const dims = context->GetInputTensor(0);
  for (int64_t i = 0; i < dims->GetShapeSize(); ++i)
    context->GetOutputShape(0)->AppendDim(dims->GetData<int32_t>()[i]);
  return ge::GRAPH_SUCCESS;
}

static ge::graphStatus Tiling(gert::TilingContext* context) {
  const gert::Tensor* const dims = context->GetInputTensor(0);
  const auto* const lengths = dims->GetData<int32_t>();
  const int64_t total =
      std::accumulate(lengths, lengths + dims->GetShapeSize(), int64_t{1}, std::multiplies<>());
  *context->GetTilingData<Split>() = Split::among(8, total, context);
  return ge::GRAPH_SUCCESS;
}

struct FillV2 : OpDef {
  explicit FillV2(const char* name) : OpDef(name) {
    Input("dims").DataTypeList({ge::DT_INT32}).ValueDepend(REQUIRED);
    Input("value").DataType({ge::DT_INT16, ge::DT_BF16}).Scalar();
    Output("y").DataType({ge::DT_INT16, ge::DT_BF16});
  }
};

OP_ADD(FillV2);
IMPL_OP_INFERSHAPE(FillV2).InferShape(InferShape).InputsDataDependency({0});
IMPL_OP_OPTILING(FillV2).Tiling(Tiling).TilingInputsDataDependency({0});

}  // namespace ops
