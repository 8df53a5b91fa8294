#include "../../barriers.h"
#include "leaky_relu_tiling.h"

extern "C" __global__ __aicore__ void leaky_relu(GM_ADDR x, GM_ADDR xOut, GM_ADDR /*workspace*/,
                                                 GM_ADDR tiling) {
  GET_TILING_DATA_WITH_STRUCT(LeakyReluTiling, data, tiling);
  const AscendC::ListTensorDesc inputs(x);
  const AscendC::ListTensorDesc outputs(xOut);
  AscendC::TPipe pipe;
  const auto values = scratch<float>(pipe, Split::kTile);
  for (uint32_t i = 0; i < inputs.GetSize(); ++i) {
    data.for_each_tile(AscendC::GetBlockIdx(), [&](int64_t first, int32_t count) {
      load(values, inputs.GetDataPtr<uint8_t>(i), first, count);
      AscendC::LeakyRelu(values, values, data.slope, count);
      store(outputs.GetDataPtr<uint8_t>(i), first, values, count);
    });
  }
}
