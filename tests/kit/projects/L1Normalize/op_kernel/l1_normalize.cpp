#include "../../barriers.h"
#include "../../split.h"

using namespace AscendC;

// Scales x so that its mean magnitude is 1.
__global__ __aicore__ void l1_normalize(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  GET_TILING_DATA_WITH_STRUCT(Split, split, tiling);
  GM_ADDR total = GetUserWorkspace(workspace);
  TPipe pipe;
  const auto values = scratch<float>(pipe, Split::kTile);
  const auto sum = scratch<float>(pipe, 8);
  if (GetBlockIdx() == 0) InitGlobalMemory(global<float>(total, 0), 8, 0.0F);
  SyncAll();

  SetAtomicAdd<float>();
  split.for_each_tile(GetBlockIdx(), [&](int64_t first, int32_t count) {
    load(values, x, first, count);
    Abs(values, values, count);
    ReduceSum(sum, values, values, count);
    store(total, 0, sum, 1);
  });
  SetAtomicNone();
  SyncAll();

  const float scale = static_cast<float>(split.total) / global<float>(total, 0).GetValue(0);
  split.for_each_tile(GetBlockIdx(), [&](int64_t first, int32_t count) {
    load(values, x, first, count);
    Muls(values, values, scale, count);
    store(y, first, values, count);
  });
}
