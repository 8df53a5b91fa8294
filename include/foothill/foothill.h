#pragma once

#include "foothill/cpu.h"
#include "foothill/cuda.h"
#include "foothill/dynamic_quant.h"
#include "foothill/error.h"
#include "foothill/geglu.h"
#include "foothill/gru.h"
#include "foothill/gru_stream.h"
#include "foothill/leaky_relu.h"
#include "foothill/mhc.h"
#include "foothill/space_to_batch.h"
#include "foothill/swiglu.h"
#include "foothill/workspace.h"
