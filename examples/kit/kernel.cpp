// An Ascend C kernel, run and checked on the CPU.
// Prints: -500 -0.5 0 999

#include <cstdio>
#include <numeric>

#include "kernel_operator.h"
#include "tikicpulib.h"

using namespace AscendC;

struct Tiling {
  int64_t total;
  int64_t per_core;
  int64_t per_tile;
  float slope;
};

extern "C" __global__ __aicore__ void leaky_relu(GM_ADDR x, GM_ADDR y, GM_ADDR tiling_address) {
  GET_TILING_DATA_WITH_STRUCT(Tiling, tiling, tiling_address);
  GlobalTensor<float> from;
  GlobalTensor<float> to;
  from.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(x));
  to.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(y));
  TPipe pipe;
  TQue<QuePosition::VECIN, 2> inputs;
  TQue<QuePosition::VECOUT, 2> outputs;
  pipe.InitBuffer(inputs, 2, tiling.per_tile * sizeof(float));
  pipe.InitBuffer(outputs, 2, tiling.per_tile * sizeof(float));

  const int64_t end = Std::min((GetBlockIdx() + 1) * tiling.per_core, tiling.total);
  for (int64_t first = GetBlockIdx() * tiling.per_core; first < end; first += tiling.per_tile) {
    const auto count = static_cast<int32_t>(Std::min(tiling.per_tile, end - first));
    const DataCopyExtParams exactly{1, count * sizeof(float), 0, 0, 0};
    LocalTensor<float> in = inputs.AllocTensor<float>();
    DataCopyPad(in, from[first], exactly, {false, 0, 0, 0});
    inputs.EnQue(in);

    in = inputs.DeQue<float>();
    LocalTensor<float> out = outputs.AllocTensor<float>();
    LeakyRelu(out, in, tiling.slope, count);
    outputs.EnQue(out);
    inputs.FreeTensor(in);

    out = outputs.DeQue<float>();
    DataCopyPad(to[first], out, exactly);
    outputs.FreeTensor(out);
  }
}

int main() {
  Tiling tiling{2000, 256, 96, 0.5F};
  auto* const x = static_cast<float*>(GmAlloc(tiling.total * sizeof(float)));
  auto* const y = static_cast<float*>(GmAlloc(tiling.total * sizeof(float)));
  std::iota(x, x + tiling.total, -1000.0F);
  ICPU_RUN_KF(leaky_relu, 8, reinterpret_cast<uint8_t*>(x), reinterpret_cast<uint8_t*>(y),
              reinterpret_cast<uint8_t*>(&tiling));
  std::printf("%g %g %g %g\n", y[0], y[999], y[1000], y[1999]);
  GmFree(x);
  GmFree(y);
}
