#include "ops/leaky_relu/kernels.h"

#include "ops/compile_for_cpu.h"
