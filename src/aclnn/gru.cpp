#include "foothill/gru.h"

#include <algorithm>

#include "aclnn/adapter.h"
#include "aclnnop/aclnn_gru.h"
#include "aclnnop/aclnn_gru_backward.h"

using namespace foothill::aclnn;
using foothill::Layout;
using foothill::acl::Failure;

namespace {

const TensorArgument& argument_at(const Signature& signature, std::size_t i) {
  const std::size_t inputs = signature.inputs.size();
  return i < inputs ? signature.inputs.begin()[i] : signature.outputs.begin()[i - inputs];
}

/// The core takes the five lists as one, and could not tell where each ends.
std::span<const Layout> saved_lists(const Signature& signature, const Layouts& t,
                                    std::size_t first) {
  for (std::size_t i = first; i < first + foothill::kGruSavedKinds; ++i) {
    if (t.lists(i).empty() || t.lists(i).size() != t.lists(first).size()) {
      throw Failure(ACLNN_ERR_PARAM_INVALID,
                    "{} has {} tensors, but each of the five saved lists must have one for every "
                    "layer and direction ({} has {})",
                    argument_at(signature, i).name, t.lists(i).size(),
                    argument_at(signature, first).name, t.lists(first).size());
    }
  }
  return t.lists(first, foothill::kGruSavedKinds);
}

/// The backward gives 161002 for these, where the core's error would give 161001.
void refuse_null_members(const Signature& signature, const Layouts& t) {
  for (std::size_t i = 0; i < signature.inputs.size() + signature.outputs.size(); ++i) {
    const auto members = t.lists(i);
    const auto null = std::ranges::find(members, false, &Layout::present);
    if (argument_at(signature, i).list && null != members.end()) {
      throw Failure(ACLNN_ERR_PARAM_INVALID, "{}[{}] is null, but is required",
                    argument_at(signature, i).name, null - members.begin());
    }
  }
}

TensorArgument batch_sizes(const aclTensor* tensor) {
  return {"batchSizes", tensor, "batch_sizes", Need::optional};
}

}  // namespace

aclnnStatus aclnnGRUGetWorkspaceSize(const aclTensor* input, const aclTensorList* params,
                                     const aclTensor* hx, const aclTensor* batchSizes, bool hasBias,
                                     int64_t numLayers, double dropout, bool train,
                                     bool bidirection, bool batchFirst, aclTensor* output,
                                     aclTensor* hy, aclTensorList* rOut, aclTensorList* zOut,
                                     aclTensorList* nOut, aclTensorList* hnOut, aclTensorList* hOut,
                                     uint64_t* workspaceSize, aclOpExecutor** executor) {
  const auto saved = [&](std::string_view name, const aclTensorList* list, std::string_view kind) {
    return train ? list_argument(name, list, kind) : list_argument({}, nullptr);
  };
  const Signature signature{{{"input", input, "x"},
                             list_argument("params", params),
                             {"hx", hx, {}, Need::optional},
                             batch_sizes(batchSizes)},
                            {{"output", output},
                             {"hy", hy},
                             saved("rOut", rOut, "r"),
                             saved("zOut", zOut, "z"),
                             saved("nOut", nOut, "n"),
                             saved("hnOut", hnOut, "hn"),
                             saved("hOut", hOut, "h")},
                            {{"numLayers", &numLayers, "num_layers"}}};
  return first_phase(__func__, signature, workspaceSize, executor, [&](const Layouts& t) {
    if (train && numLayers > 1 && dropout != 0) {
      throw Failure(ACLNN_ERR_PARAM_INVALID,
                    "dropout is {}, but must be 0 when training several layers, since the backward "
                    "cannot be given the mask",
                    dropout);
    }
    return foothill::plan_gru(t[0], t.lists(1), t[2], t[3], t[4], t[5],
                              train ? saved_lists(signature, t, 6) : std::span<const Layout>(),
                              {numLayers, hasBias, bidirection, batchFirst});
  });
}

aclnnStatus aclnnGRUBackwardGetWorkspaceSize(
    const aclTensor* input, const aclTensorList* params, const aclTensor* hx, const aclTensor* dy,
    const aclTensor* dh, const aclTensorList* r, const aclTensorList* z, const aclTensorList* n,
    const aclTensorList* hn, const aclTensorList* h, const aclTensor* batchSizes, bool hasBias,
    int64_t numLayers, bool bidirection, bool batchFirst, aclTensor* dxOut, aclTensor* dhPrevOut,
    aclTensorList* dparamsOut, uint64_t* workspaceSize, aclOpExecutor** executor) {
  const Signature signature{{{"input", input, "x"},
                             list_argument("params", params),
                             {"hx", hx},
                             {"dy", dy, "grad_output"},
                             {"dh", dh, "grad_hy"},
                             list_argument("r", r),
                             list_argument("z", z),
                             list_argument("n", n),
                             list_argument("hn", hn),
                             list_argument("h", h),
                             batch_sizes(batchSizes)},
                            {{"dxOut", dxOut, "grad_x"},
                             {"dhPrevOut", dhPrevOut, "grad_hx"},
                             list_argument("dparamsOut", dparamsOut, "grad_params")},
                            {{"numLayers", &numLayers, "num_layers"}}};
  return first_phase(__func__, signature, workspaceSize, executor, [&](const Layouts& t) {
    refuse_null_members(signature, t);
    return foothill::plan_gru_backward(t[0], t.lists(1), t[2], t[3], t[4],
                                       saved_lists(signature, t, 5), t[10], t[11], t[12],
                                       t.lists(13), {numLayers, hasBias, bidirection, batchFirst});
  });
}

FOOTHILL_SECOND_PHASE(aclnnGRU)
FOOTHILL_SECOND_PHASE(aclnnGRUBackward)
