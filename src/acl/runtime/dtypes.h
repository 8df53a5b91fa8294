#pragma once

#include "acl/acl_base.h"
#include "foothill/dtype.h"

namespace foothill::acl {

/// DType::none for a type that no operator takes.
FOOTHILL_API DType to_dtype(aclDataType type);

}  // namespace foothill::acl
