#pragma once

// A kernel's test may include this, and the rest of the host would clash with the kernel's macros.
#ifdef DT_FLOAT
#include "ascendc/host/tiling_data.h"
#else
#include "ascendc/host/all.h"
#endif
