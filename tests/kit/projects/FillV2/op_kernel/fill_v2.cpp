#include "../../barriers.h"
#include "../../split.h"

__global__ __aicore__ void fill_v2(GM_ADDR /*dims*/, __gm__ DTYPE_VALUE* value, GM_ADDR y,
                                   GM_ADDR /*workspace*/, __gm__ const Split* split) {
  AscendC::TPipe pipe;
  const auto values = scratch<DTYPE_Y>(pipe, Split::kTile);
  AscendC::Duplicate(values, *value, Split::kTile);
  split->for_each_tile(AscendC::GetBlockIdx(),
                       [&](int64_t first, int32_t count) { store(y, first, values, count); });
}
