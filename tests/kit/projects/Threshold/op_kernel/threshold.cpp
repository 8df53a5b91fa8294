#include "../../barriers.h"
#include "../../split.h"
#include "threshold_tiling_key.h"

using namespace AscendC;

template <uint32_t mode, bool hasOther>
__global__ __aicore__ void threshold(GM_ADDR x, GM_ADDR limit, GM_ADDR other, GM_ADDR y,
                                     GM_ADDR /*workspace*/, GM_ADDR tiling) {
  GET_TILING_DATA_WITH_STRUCT(Split, split, tiling);
  TPipe pipe;
  const auto values = scratch<DTYPE_X>(pipe, Split::kTile);
  const auto others = scratch<DTYPE_X>(pipe, Split::kTile);
  const auto mask = scratch<uint8_t>(pipe, Split::kTile / 8);
  const DTYPE_X bound = global<DTYPE_LIMIT>(limit, 0).GetValue(0);
  split.for_each_tile(GetBlockIdx(), [&](int64_t first, int32_t count) {
    load(values, x, first, count);
    CompareScalar(mask, values, bound, static_cast<CMPMODE>(mode), AlignUp(count, 128));
    if constexpr (hasOther) {
      load(others, other, first, count);
      Select(values, mask, values, others, SELMODE::VSEL_TENSOR_TENSOR_MODE, count);
    } else {
      Select(values, mask, values, static_cast<DTYPE_X>(0), SELMODE::VSEL_TENSOR_SCALAR_MODE,
             count);
    }
    store(y, first, values, count);
  });
}
