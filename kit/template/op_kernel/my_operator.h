#pragma once

#include "kernel_operator.h"
#include "my_operator_tiling_data.h"

namespace NsMyOperator {

using namespace AscendC;

// NOLINTBEGIN(misc-const-correctness): on a device, FreeTensor changes its tensor.

// With two buffers in each queue, one tile is copied while another is computed.
constexpr int32_t kBuffersPerQueue = 2;

template <typename T>
class Kernel {
 public:
  __aicore__ void Init(GM_ADDR x, GM_ADDR y, const MyOperatorTilingData& tiling) {
    const int64_t first = GetBlockIdx() * tiling.perCore;
    length_ = Std::min(tiling.perCore, tiling.total - first);
    perTile_ = tiling.perTile;
    slope_ = static_cast<T>(tiling.slope);
    x_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x) + first, length_);
    y_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(y) + first, length_);
    pipe_.InitBuffer(inputs_, kBuffersPerQueue, perTile_ * sizeof(T));
    pipe_.InitBuffer(outputs_, kBuffersPerQueue, perTile_ * sizeof(T));
  }

  __aicore__ void Process() {
    for (int64_t offset = 0; offset < length_; offset += perTile_) {
      const auto count = static_cast<int32_t>(Std::min(perTile_, length_ - offset));
      CopyIn(offset, count);
      Compute(count);
      CopyOut(offset, count);
    }
  }

 private:
  // DataCopy moves only whole blocks of 32 bytes. DataCopyPad moves exactly these.
  static __aicore__ DataCopyExtParams Exactly(int32_t count) {
    return {1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
  }

  __aicore__ void CopyIn(int64_t offset, int32_t count) {
    const LocalTensor<T> x = inputs_.template AllocTensor<T>();
    DataCopyPad(x, x_[offset], Exactly(count), DataCopyPadExtParams<T>{false, 0, 0, 0});
    inputs_.EnQue(x);
  }

  __aicore__ void Compute(int32_t count) {
    LocalTensor<T> x = inputs_.template DeQue<T>();
    const LocalTensor<T> y = outputs_.template AllocTensor<T>();
    AscendC::LeakyRelu(y, x, slope_, count);
    outputs_.EnQue(y);
    inputs_.FreeTensor(x);
  }

  __aicore__ void CopyOut(int64_t offset, int32_t count) {
    LocalTensor<T> y = outputs_.template DeQue<T>();
    DataCopyPad(y_[offset], y, Exactly(count));
    outputs_.FreeTensor(y);
  }

  TPipe pipe_;
  TQue<QuePosition::VECIN, kBuffersPerQueue> inputs_;
  TQue<QuePosition::VECOUT, kBuffersPerQueue> outputs_;
  GlobalTensor<T> x_;
  GlobalTensor<T> y_;
  int64_t length_ = 0;
  int64_t perTile_ = 0;
  T slope_ = 0;
};

// NOLINTEND(misc-const-correctness)

}  // namespace NsMyOperator
