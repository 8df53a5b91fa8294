#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "acl/descriptors/first_phase.h"
#include "aclnn/chip_limits.h"

// The two phases of a built-in operator.

namespace foothill::aclnn {

/// A parameter that the entry ignores unless it `is_used`.
inline TensorArgument only_if(bool is_used, TensorArgument argument) {
  argument.is_used = is_used;
  return argument;
}

/// As Parameters, written in braces.
struct Signature {
  std::initializer_list<TensorArgument> inputs;
  std::initializer_list<TensorArgument> outputs;
  std::initializer_list<OtherArgument> others{};
  std::int64_t iterations = 0;  ///< Of Sinkhorn, which chips limit.
  std::initializer_list<std::string_view> order{};
};

/// `make_plan(layouts)` calls the core. `function` is the first phase's `__func__`.
template <class MakePlan>
aclnnStatus first_phase(const char* function, const Signature& signature,
                        std::uint64_t* workspace_size, aclOpExecutor** executor,
                        const MakePlan& make_plan) noexcept {
  return acl::guarded(function, [&] {
    std::string_view entry = function;
    entry.remove_suffix(std::string_view("GetWorkspaceSize").size());
    FirstPhase phase(entry,
                     {signature.inputs, signature.outputs, signature.others, signature.order},
                     workspace_size, executor);
    try {
      phase.finish(make_plan(phase.layouts()));
    } catch (const Error& error) {
      phase.explain(error);
    }
    warn_of_chip_limits(entry, phase.layouts(), signature.iterations);
  });
}

}  // namespace foothill::aclnn

/// Defines the second phase of an operator.
#define FOOTHILL_SECOND_PHASE(entry)                                                  \
  aclnnStatus entry(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, \
                    aclrtStream stream) {                                             \
    return foothill::acl::launch(#entry, workspace, workspaceSize, executor, stream); \
  }
