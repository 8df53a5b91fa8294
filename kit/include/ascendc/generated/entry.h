#pragma once

#include <cstdint>
#include <initializer_list>
#include <variant>

#include "aclnn/acl_meta.h"
#include "ascendc/generated/kernel.h"
#include "ascendc/host/registry.h"
#include "ascendc/host/tiling_keys.h"

// What an operator's generated aclnn entry stands on.

namespace foothill::kit {

class Operator;

/// It lasts for ever.
FOOTHILL_API const Operator& make_operator(const Registry& registry, const KeyTemplate& keys,
                                           std::initializer_list<FindKernel> kernels);

using EntryArgument = std::variant<const aclTensor*, const aclTensorList*, const aclScalar*,
                                   const aclIntArray*, const aclFloatArray*, const aclBoolArray*,
                                   std::int64_t, double, bool, const char*>;

/// The arguments are those of the entry, in its order.
FOOTHILL_API aclnnStatus first_phase(const char* function, const Operator& (*get_operator)(),
                                     std::initializer_list<EntryArgument> arguments,
                                     std::uint64_t* workspace_size,
                                     aclOpExecutor** executor) noexcept;

FOOTHILL_API aclnnStatus second_phase(const char* function, void* workspace,
                                      std::uint64_t workspace_size, aclOpExecutor* executor,
                                      aclrtStream stream) noexcept;

}  // namespace foothill::kit
