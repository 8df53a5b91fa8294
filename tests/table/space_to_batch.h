#pragma once

#include "table/table.h"

namespace foothill::testing {

/// Either direction, between `space` and the batch side that `blocks` make of it.
Case space_batch_case(bool to_batch, const TensorSpec& space, const Blocks& blocks);

}  // namespace foothill::testing
