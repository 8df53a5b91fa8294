#pragma once

#include "../../split.h"
#include "ascendc/host_api/tiling/template_argument.h"

// The tiling never sets a key, and the entry is no template.
ASCENDC_TPL_ARGS_DECL(LeakyRelu, ASCENDC_TPL_UINT_DECL(schMode, 1, ASCENDC_TPL_UI_LIST, 0, 1));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_UINT_SEL(schMode, ASCENDC_TPL_UI_LIST, 1)));

struct LeakyReluTiling : Split {
  float slope;
};
