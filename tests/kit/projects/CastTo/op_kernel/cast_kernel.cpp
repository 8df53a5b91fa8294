#include "../../barriers.h"
#include "../../split.h"

// Each column has its own code under this one name, and it is never inlined.
struct Caster {
  __attribute__((noinline)) static void Run(GM_ADDR x, GM_ADDR y, const Split& split) {
#if ORIG_DTYPE_Y == DT_INT32
    static const auto mode = AscendC::RoundMode::CAST_FLOOR;
#else
    static const auto mode = AscendC::RoundMode::CAST_NONE;
#endif
    AscendC::TPipe pipe;
    const auto from = scratch<DTYPE_X>(pipe, Split::kTile);
    const auto to = scratch<DTYPE_Y>(pipe, Split::kTile);
    split.for_each_tile(AscendC::GetBlockIdx(), [&](int64_t first, int32_t count) {
      load(from, x, first, count);
      AscendC::Cast(to, from, mode, count);
      store(y, first, to, count);
    });
  }
};

__global__ __aicore__ void cast_to(GM_ADDR x, GM_ADDR y, GM_ADDR /*workspace*/, GM_ADDR tiling) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  GET_TILING_DATA_WITH_STRUCT(Split, split, tiling);
  Caster::Run(x, y, split);
}
