#include "my_operator.h"

#include "my_operator_tiling_key.h"

template <typename T>
__global__ __aicore__ void my_operator(GM_ADDR x, GM_ADDR y, GM_ADDR /*workspace*/,
                                       GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(MyOperatorTilingData);
  GET_TILING_DATA_WITH_STRUCT(MyOperatorTilingData, data, tiling);
  NsMyOperator::Kernel<T> kernel;
  kernel.Init(x, y, data);
  kernel.Process();
}
