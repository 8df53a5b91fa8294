#include "foothill/dynamic_quant.h"

#include "aclnn/adapter.h"
#include "aclnnop/aclnn_dynamic_quant.h"
#include "aclnnop/aclnn_dynamic_quant_v2.h"
#include "aclnnop/aclnn_dynamic_quant_v3.h"
#include "aclnnop/aclnn_dynamic_quant_v4.h"

using namespace foothill::aclnn;
using foothill::QuantMode;

namespace {

QuantMode parse_mode(std::string_view mode) {
  if (mode == "pertoken") return QuantMode::per_token;
  if (mode == "perchannel") return QuantMode::per_channel;
  if (mode == "pertensor") return QuantMode::per_tensor;
  throw foothill::acl::Failure(
      ACLNN_ERR_PARAM_INVALID,
      R"(quantMode is "{}", but must be "pertoken", "perchannel" or "pertensor")", mode);
}

/// All four versions. The first has no parameters for groups or an offset.
struct Call {
  const aclTensor* x;
  const aclTensor* smooth_scales;
  const aclTensor* y;
  const aclTensor* scale;
  TensorArgument group_index{};
  TensorArgument offset{};
  bool symmetric = true;
  const char* mode = "pertoken";
  float hif8_max = 0;

  aclnnStatus plan(const char* function, uint64_t* workspace_size, aclOpExecutor** executor) const {
    const Signature signature{
        {{"x", x},
         {"smoothScalesOptional", smooth_scales, "smooth_scales", Need::optional},
         group_index},
        {{"yOut", y, "values"}, {"scaleOut", scale, "scale"}, offset},
        {{"quantMode", mode}, {"dstTypeMax", &hif8_max, "hif8_max"}}};
    return first_phase(function, signature, workspace_size, executor, [&](const Layouts& t) {
      return foothill::plan_dynamic_quant(t[0], t[1], t[2], t[3], t[4], t[5],
                                          {parse_mode(mode), symmetric, hif8_max});
    });
  }
};

TensorArgument groups(const aclTensor* tensor) {
  return {"groupIndexOptional", tensor, "group_index", Need::optional};
}
TensorArgument offset(const aclTensor* tensor) {
  return {"offsetOut", tensor, "offset", Need::optional};
}

}  // namespace

aclnnStatus aclnnDynamicQuantGetWorkspaceSize(const aclTensor* x,
                                              const aclTensor* smoothScalesOptional,
                                              const aclTensor* yOut, const aclTensor* scaleOut,
                                              uint64_t* workspaceSize, aclOpExecutor** executor) {
  return Call{x, smoothScalesOptional, yOut, scaleOut}.plan(__func__, workspaceSize, executor);
}

aclnnStatus aclnnDynamicQuantV2GetWorkspaceSize(
    const aclTensor* x, const aclTensor* smoothScalesOptional, const aclTensor* groupIndexOptional,
    int64_t /*dstType*/, const aclTensor* yOut, const aclTensor* scaleOut,
    const aclTensor* offsetOut, uint64_t* workspaceSize, aclOpExecutor** executor) {
  const Call call{x,
                  smoothScalesOptional,
                  yOut,
                  scaleOut,
                  groups(groupIndexOptional),
                  offset(offsetOut),
                  offsetOut == nullptr};
  return call.plan(__func__, workspaceSize, executor);
}

aclnnStatus aclnnDynamicQuantV3GetWorkspaceSize(
    const aclTensor* x, const aclTensor* smoothScalesOptional, const aclTensor* groupIndexOptional,
    int64_t /*dstType*/, bool isSymmetrical, const char* quantMode, const aclTensor* yOut,
    const aclTensor* scaleOut, const aclTensor* offsetOut, uint64_t* workspaceSize,
    aclOpExecutor** executor) {
  const Call call{x,
                  smoothScalesOptional,
                  yOut,
                  scaleOut,
                  groups(groupIndexOptional),
                  offset(offsetOut),
                  isSymmetrical,
                  quantMode};
  return call.plan(__func__, workspaceSize, executor);
}

aclnnStatus aclnnDynamicQuantV4GetWorkspaceSize(
    const aclTensor* x, const aclTensor* smoothScalesOptional, const aclTensor* groupIndexOptional,
    int64_t /*dstType*/, bool isSymmetrical, const char* quantMode, float dstTypeMax,
    const aclTensor* yOut, const aclTensor* scaleOut, const aclTensor* offsetOut,
    uint64_t* workspaceSize, aclOpExecutor** executor) {
  const Call call{x,
                  smoothScalesOptional,
                  yOut,
                  scaleOut,
                  groups(groupIndexOptional),
                  offset(offsetOut),
                  isSymmetrical,
                  quantMode,
                  dstTypeMax};
  return call.plan(__func__, workspaceSize, executor);
}

FOOTHILL_SECOND_PHASE(aclnnDynamicQuant)
FOOTHILL_SECOND_PHASE(aclnnDynamicQuantV2)
FOOTHILL_SECOND_PHASE(aclnnDynamicQuantV3)
FOOTHILL_SECOND_PHASE(aclnnDynamicQuantV4)
