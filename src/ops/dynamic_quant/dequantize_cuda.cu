#include "ops/dynamic_quant/dequantize.h"

#include "ops/compile_for_cuda.cuh"
