#pragma once

#include "core/plan.h"
#include "cpu/map.h"
#include "cuda/map.h"

// An element-wise family's kernels.h names its formula's file as FOOTHILL_FORMULA_FILE, and has a
// struct that tells its kernels apart. The formula's `choose_kernel` takes that struct. That file
// is included once per back end, inside the namespace of its vector vocabulary.

namespace foothill {

template <class Variant>
cpu::MapKernel kernel_for(OnCpu /*on*/, const Variant& variant);

template <class Variant>
cuda::MapKernel kernel_for(OnCuda /*on*/, const Variant& variant);

/// Only for decltype.
template <class Kernel, class Variant>
Variant variant_of(Kernel (*choose)(const Variant&));

}  // namespace foothill
