#pragma once

#include "ascendc/host_api/tiling/template_argument.h"

// The kernel's template parameters, and the values for which it is compiled.
ASCENDC_TPL_ARGS_DECL(MyOperator,
                      ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT16, C_DT_FLOAT, ASCENDC_TPL_INPUT(0)));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT16, C_DT_FLOAT)));
