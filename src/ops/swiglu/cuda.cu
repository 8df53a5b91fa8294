#include "ops/swiglu/kernels.h"

#include "ops/compile_for_cuda.cuh"
