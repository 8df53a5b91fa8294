#pragma once

#include "register/tilingdata_base.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(Share)
TILING_DATA_FIELD_DEF(uint8_t, tile_blocks);
TILING_DATA_FIELD_DEF(uint64_t, per_core);
END_TILING_DATA_DEF;

BEGIN_TILING_DATA_DEF(TilingData)
TILING_DATA_FIELD_DEF(uint32_t, total);
TILING_DATA_FIELD_DEF_STRUCT(Share, share);
TILING_DATA_FIELD_DEF_ARR(int16_t, 3, addends);
END_TILING_DATA_DEF;

REGISTER_TILING_DATA_CLASS(AddCustom, TilingData)

}  // namespace optiling
