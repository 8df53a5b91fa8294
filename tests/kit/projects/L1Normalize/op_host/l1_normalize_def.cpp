// Atomics and SyncAll over all 48 cores, with a workspace and a CompileInfo.

#include "../../split.h"
#include "register/op_def_registry.h"

namespace optiling {

struct CompileInfo {
  uint32_t cores = 0;
};

static ge::graphStatus Parse(gert::TilingParseContext* context) {
  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  context->GetCompiledInfo<CompileInfo>()->cores = platform.GetCoreNumAiv();
  return ge::GRAPH_SUCCESS;
}

static ge::graphStatus Tiling(gert::TilingContext* context) {
  const uint32_t cores = context->GetCompileInfo<CompileInfo>()->cores;
  auto* const split = context->GetTilingData<Split>();
  if (memset_s(split, sizeof *split, 0, sizeof *split) != EOK) return ge::GRAPH_FAILED;
  *split = Split::among(cores, context->GetInputTensor(0)->GetShapeSize(), context);
  context->GetWorkspaceSizes(1)[0] =
      platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetLibApiWorkSpaceSize() + 32;
  context->SetScheduleMode(1);
  return context->SetBlockDim(cores);
}

IMPL_OP_OPTILING(L1Normalize).Tiling(Tiling).TilingParse<CompileInfo>(Parse);

}  // namespace optiling

namespace ops {

struct L1Normalize : OpDef {
  explicit L1Normalize(const char* name) : OpDef(name) {
    Input("x").DataType({ge::DT_FLOAT});
    Output("y").DataType({ge::DT_FLOAT});
    SetInferShape(Ops::Base::InferShape4Elewise);
  }
};

OP_ADD(L1Normalize);

}  // namespace ops
