#include "ops/geglu/kernels.h"

#include "ops/compile_for_cpu.h"
