// Gives an aclnn entry the tensors of some valid call, disturbed.

#include <algorithm>
#include <cstring>

#include "aclnnop/aclnn_batch_to_space_nd.h"
#include "aclnnop/aclnn_dynamic_quant.h"
#include "aclnnop/aclnn_dynamic_quant_v2.h"
#include "aclnnop/aclnn_dynamic_quant_v3.h"
#include "aclnnop/aclnn_dynamic_quant_v4.h"
#include "aclnnop/aclnn_geglu.h"
#include "aclnnop/aclnn_geglu_backward.h"
#include "aclnnop/aclnn_gru.h"
#include "aclnnop/aclnn_gru_backward.h"
#include "aclnnop/aclnn_leaky_relu.h"
#include "aclnnop/aclnn_leaky_relu_backward.h"
#include "aclnnop/aclnn_mhc_post.h"
#include "aclnnop/aclnn_mhc_post_backward.h"
#include "aclnnop/aclnn_mhc_pre.h"
#include "aclnnop/aclnn_mhc_pre_backward.h"
#include "aclnnop/aclnn_mhc_pre_backward_v2.h"
#include "aclnnop/aclnn_mhc_pre_sinkhorn.h"
#include "aclnnop/aclnn_mhc_pre_sinkhorn_backward.h"
#include "aclnnop/aclnn_mhc_pre_sinkhorn_v2.h"
#include "aclnnop/aclnn_mhc_pre_v2.h"
#include "aclnnop/aclnn_mhc_sinkhorn.h"
#include "aclnnop/aclnn_mhc_sinkhorn_backward.h"
#include "aclnnop/aclnn_space_to_batch_nd.h"
#include "fuzz/choices.h"

namespace foothill::testing {
namespace {

// A view that repeats its elements can make a valid call of any length.
constexpr Index kMostElements = Index{1} << 20;
constexpr std::uint64_t kMostWorkspaceBytes = std::uint64_t{1} << 26;

class Arguments {
 public:
  Arguments(Choices& choices, const Arrays& arrays) : choices_(choices), arrays_(arrays) {}

  template <class T>
  T make() {
    using Pointee = std::remove_cvref_t<std::remove_pointer_t<T>>;
    if constexpr (std::is_same_v<T, bool>) {
      return choices_.flag();
    } else if constexpr (std::is_integral_v<T>) {
      return choices_.number();
    } else if constexpr (std::is_floating_point_v<T>) {
      return static_cast<T>(std::min<double>(choices_.real(), std::numeric_limits<T>::max()));
    } else if constexpr (std::is_same_v<Pointee, std::uint64_t>) {
      return &workspace_bytes;
    } else if constexpr (std::is_same_v<Pointee, aclOpExecutor*>) {
      return &executor;
    } else if constexpr (std::is_same_v<Pointee, char>) {
      return choices_.one_of(
          std::array<const char*, 5>{"pertoken", "perchannel", "pertensor", "", nullptr});
    } else if constexpr (std::is_same_v<Pointee, aclScalar>) {
      return keep(describe(choices_.real()));
    } else if constexpr (std::is_same_v<Pointee, aclIntArray>) {
      return keep(describe(choices_.numbers()));
    } else if constexpr (std::is_same_v<Pointee, aclTensorList>) {
      std::vector<aclTensor*> members(choices_.below(17));
      for (aclTensor*& member : members) member = tensor();
      return keep(list_of(members));
    } else {
      return tensor();
    }
  }

  std::uint64_t workspace_bytes = 0;
  aclOpExecutor* executor = nullptr;
  bool is_disturbed = false;
  bool is_long = false;

 private:
  template <class T>
  T* keep(const std::shared_ptr<T>& handle) {
    owned_.push_back(handle);
    return rarely() ? nullptr : handle.get();
  }

  bool rarely() {
    const bool does = choices_.rarely();
    is_disturbed = is_disturbed || does;
    return does;
  }

  aclTensor* tensor() {
    if (rarely()) next_ = choices_.below(arrays_.size());
    const Array& array = arrays_[next_++ % arrays_.size()];
    const std::shared_ptr<aclTensor> handle = describe(array);
    if (!handle || !rarely()) return keep(handle);

    std::vector<Index> shape(array.shape().begin(), array.shape().end());
    std::vector<Index> strides(array.layout().strides.begin(), array.layout().strides.end());
    choices_.disturb(shape);
    choices_.disturb(strides);
    strides.resize(shape.size(), 1);
    Index count = 1;
    for (const Index length : shape) count = saturating_product(count, std::max<Index>(length, 1));
    is_long = is_long || count > kMostElements;
    aclDataType dtype = ACL_DT_UNDEFINED;
    require_success(aclGetDataType(handle.get(), &dtype));
    if (choices_.rarely()) dtype = static_cast<aclDataType>(choices_.below(48));
    const Index offset = choices_.rarely() ? choices_.number() : 0;
    const auto format =
        choices_.rarely() ? static_cast<aclFormat>(choices_.below(56)) : ACL_FORMAT_ND;
    void* const data = choices_.rarely()
                           ? nullptr
                           : arrays_[choices_.rarely() ? 0 : (next_ - 1) % arrays_.size()].data();
    return keep(std::shared_ptr<aclTensor>(
        aclCreateTensor(shape.data(), shape.size(), dtype, strides.data(), offset, format, nullptr,
                        0, data),
        aclDestroyTensor));
  }

  Choices& choices_;
  const Arrays& arrays_;
  std::size_t next_ = 0;
  std::vector<std::shared_ptr<void>> owned_;
};

template <class... Parameters>
aclnnStatus call(aclnnStatus (*first)(Parameters...), Arguments& arguments) {
  return std::apply(
      first, std::tuple<Parameters...>{arguments.make<Parameters>()...});  // Braces fix the order.
}

struct Entry {
  aclnnStatus (*first)(Arguments&);
  SecondPhase second;
};

#define ENTRY(name)                                                                      \
  Entry {                                                                                \
    [](Arguments& arguments) { return call(aclnn##name##GetWorkspaceSize, arguments); }, \
        aclnn##name                                                                      \
  }
constexpr std::array kEntries{ENTRY(BatchToSpaceND),
                              ENTRY(DynamicQuant),
                              ENTRY(DynamicQuantV2),
                              ENTRY(DynamicQuantV3),
                              ENTRY(DynamicQuantV4),
                              ENTRY(GRU),
                              ENTRY(GRUBackward),
                              ENTRY(GeGlu),
                              ENTRY(GeGluBackward),
                              ENTRY(GeGluV3),
                              ENTRY(GeGluV3Backward),
                              ENTRY(InplaceLeakyRelu),
                              ENTRY(LeakyRelu),
                              ENTRY(LeakyReluBackward),
                              ENTRY(MhcPost),
                              ENTRY(MhcPostBackward),
                              ENTRY(MhcPre),
                              ENTRY(MhcPreBackward),
                              ENTRY(MhcPreBackwardV2),
                              ENTRY(MhcPreSinkhorn),
                              ENTRY(MhcPreSinkhornBackward),
                              ENTRY(MhcPreSinkhornBackwardV2),
                              ENTRY(MhcPreSinkhornV2),
                              ENTRY(MhcPreV2),
                              ENTRY(MhcSinkhorn),
                              ENTRY(MhcSinkhornBackward),
                              ENTRY(SpaceToBatchND)};

}  // namespace

int fuzz_entries(Choices choices) {
  const Case valid = choices.valid_call();
  Random random(choices.below(256));
  const auto view = [&](std::size_t /*operand*/) {
    return choices.rarely() ? static_cast<View>(choices.below(11)) : View::dense;
  };
  const Arrays arrays = make_arrays(valid, random, view, Memory::device);
  const auto before = snapshot(arrays);
  Arguments arguments(choices, arrays);

  // The table's own entry has attributes that suit the tensors, and a reference.
  const bool is_own = valid.aclnn.first && !choices.flag();
  const Entry other = choices.one_of(kEntries);
  std::vector<aclTensor*> tensors(is_own ? arrays.size() : 0);
  for (aclTensor*& tensor : tensors) tensor = arguments.make<aclTensor*>();
  aclnnStatus status =
      is_own ? valid.aclnn.first(tensors.data(), &arguments.workspace_bytes, &arguments.executor)
             : other.first(arguments);

  if (status == ACLNN_SUCCESS) {
    const std::uint64_t bytes = arguments.workspace_bytes;
    if (arguments.is_long || bytes > kMostWorkspaceBytes) {
      require_success(aclDestroyAclOpExecutor(arguments.executor));
      return 0;
    }
    const auto workspace = bytes == 0 ? nullptr : device_memory(bytes);
    status = (is_own ? valid.aclnn.second : other.second)(workspace.get(), bytes,
                                                          arguments.executor, nullptr);
    if (status != ACLNN_SUCCESS) require_success(aclDestroyAclOpExecutor(arguments.executor));
  }
  if (status == ACLNN_SUCCESS) {
    if (is_own && !arguments.is_disturbed) valid.verify(arrays, 1);
    return 1;
  }
  const std::string message = aclGetRecentErrMsg();
  if (message.empty() || (status != ACLNN_ERR_PARAM_INVALID && status != ACLNN_ERR_PARAM_NULLPTR) ||
      snapshot(arrays) != before)
    throw Mismatch(
        fmt::format("a refusal wrote something, or was not plain: {}: {}", status, message));
  return 0;
}

}  // namespace foothill::testing
