#pragma once

// The Ascend C kernel library, for the vector cores of a 910B. It needs C++17.

#include <cstdint>
#include <type_traits>

#include "ascendc/kernel/buffers.h"
#include "ascendc/kernel/copies.h"
#include "ascendc/kernel/entry.h"
#include "ascendc/kernel/lists.h"
#include "ascendc/kernel/masks.h"
#include "ascendc/kernel/reductions.h"
#include "ascendc/kernel/synchronization.h"
#include "ascendc/kernel/vectors.h"
