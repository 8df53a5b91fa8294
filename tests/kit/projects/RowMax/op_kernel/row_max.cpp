#include "../../barriers.h"
#include "row_max_tiling_data.h"

__global__ __aicore__ void row_max(GM_ADDR x, GM_ADDR value, GM_ADDR index, GM_ADDR /*workspace*/,
                                   GM_ADDR tiling) {
  GET_TILING_DATA_PTR_WITH_STRUCT(RowMaxTilingData, data, tiling);
  AscendC::TPipe pipe;
  const auto row = scratch<float>(pipe, data->columns);
  const auto work = scratch<float>(pipe, 1024);
  const auto best = scratch<float>(pipe, 8);
  const auto where = scratch<int32_t>(pipe, 8);
  for (int64_t i = AscendC::GetBlockIdx(); i < data->rows; i += AscendC::GetBlockNum()) {
    load(row, x, i * data->columns, data->columns);
    AscendC::ReduceMax(best, row, work, data->columns, true);
    AscendC::SetFlag<AscendC::HardEvent::V_S>(EVENT_ID0);
    AscendC::WaitFlag<AscendC::HardEvent::V_S>(EVENT_ID0);
    where.SetValue(0, best.ReinterpretCast<int32_t>().GetValue(1));
    store(value, i, best, 1);
    store(index, i, where, 1);
  }
}
