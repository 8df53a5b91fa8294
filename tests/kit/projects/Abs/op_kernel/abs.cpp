// Masks and repeats, in an entry that has the name of a C function.

#include "../../barriers.h"
#include "../../split.h"

static Split read_split(GM_ADDR tiling) {
  GET_TILING_DATA(split, tiling);
  return split;
}

extern "C" __global__ __aicore__ void abs(GM_ADDR x, GM_ADDR y, GM_ADDR /*workspace*/,
                                          GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(Split);
  const Split split = read_split(tiling);
  constexpr int32_t kLanes = AscendC::ONE_REPEAT_BYTE_SIZE / sizeof(DTYPE_X);
  AscendC::TPipe pipe;
  const auto values = scratch<DTYPE_X>(pipe, Split::kTile);
  split.for_each_tile(AscendC::GetBlockIdx(), [&](int64_t first, int32_t count) {
    load(values, x, first, count);
    AscendC::Abs(values, values, kLanes, count / kLanes, {1, 1, 8, 8});
    if (const int32_t rest = count % kLanes; rest > 0) {
      AscendC::SetVectorMask<DTYPE_X>(rest);
      AscendC::Abs<DTYPE_X, false>(values[count - rest], values[count - rest],
                                   AscendC::MASK_PLACEHOLDER, 1, {});
      AscendC::ResetMask();
    }
    store(y, first, values, count);
  });
}
