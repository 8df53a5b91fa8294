#pragma once

#include "kernel_operator.h"

// Copies in the simplest style, with no queues: every stage waits for every other.

template <class T>
AscendC::LocalTensor<T> scratch(AscendC::TPipe& pipe, uint32_t count) {
  AscendC::TBuf<AscendC::TPosition::VECCALC> buffer;
  pipe.InitBuffer(buffer, count * sizeof(T));
  return buffer.Get<T>();
}

template <class T>
AscendC::GlobalTensor<T> global(GM_ADDR address, int64_t first) {
  AscendC::GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address));
  return tensor[first];
}

template <class T>
void load(const AscendC::LocalTensor<T>& to, GM_ADDR from, int64_t first, int32_t count) {
  AscendC::PipeBarrier<PIPE_ALL>();
  AscendC::DataCopyPad(to, global<T>(from, first),
                       AscendC::DataCopyExtParams{1, count * sizeof(T), 0, 0, 0}, {});
  AscendC::PipeBarrier<PIPE_ALL>();
}

template <class T>
void store(GM_ADDR to, int64_t first, const AscendC::LocalTensor<T>& from, int32_t count) {
  AscendC::PipeBarrier<PIPE_ALL>();
  AscendC::DataCopyPad(global<T>(to, first), from,
                       AscendC::DataCopyExtParams{1, count * sizeof(T), 0, 0, 0});
  AscendC::PipeBarrier<PIPE_ALL>();
}
