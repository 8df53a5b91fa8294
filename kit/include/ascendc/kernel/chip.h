#pragma once

// What a build for a 910B's CPU mode defines.

// NOLINTBEGIN(*-reserved-identifier, *-macro-to-enum): the names are Ascend C's.
#define ASCENDC_CPU_DEBUG 1
#define __CCE_KT_TEST__ 1
#define __CCE_AICORE__ 220
#define __NPU_ARCH__ 2201
// NOLINTEND(*-reserved-identifier, *-macro-to-enum)
