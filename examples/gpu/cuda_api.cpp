// Quantises on a GPU, on a stream of the program's own.

#include <cuda_runtime.h>

#include <array>
#include <cstdint>
#include <cstdio>

#include "foothill/foothill.h"

// Not the whole namespace: NVIDIA's libraries have a `cuda` of their own.
using foothill::Device;
using foothill::DType;
using foothill::Tensor;

int main() {
  if (foothill::cuda::device_count() == 0) {
    std::puts("There is no GPU.");
    return 0;
  }
  struct Data {
    std::array<float, 4> x{1, -254, 3, 127};
    std::array<std::int8_t, 4> codes{};
    float scale = 0;
  } host;
  cudaStream_t stream = nullptr;
  void* memory = nullptr;
  if (cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) != cudaSuccess ||
      cudaMalloc(&memory, sizeof host) != cudaSuccess)
    return 1;
  auto* const gpu = static_cast<Data*>(memory);
  cudaMemcpyAsync(gpu, &host, sizeof host, cudaMemcpyDefault, stream);
  {
    const foothill::cuda::Scope scope({.stream = stream});
    foothill::dynamic_quant(Tensor(&gpu->x, DType::f32, {1, 4}).on(Device::cuda), {}, {},
                            Tensor(&gpu->codes, DType::i8, {1, 4}).on(Device::cuda),
                            Tensor(&gpu->scale, DType::f32, {1}).on(Device::cuda));
  }
  cudaMemcpyAsync(&host, gpu, sizeof host, cudaMemcpyDefault, stream);
  const bool worked = cudaStreamSynchronize(stream) == cudaSuccess;
  cudaFree(memory);
  cudaStreamDestroy(stream);
  std::printf("scale %g, codes %d %d\n", host.scale, host.codes[1], host.codes[3]);
  return worked && host.scale == 2 && host.codes[1] == -127 ? 0 : 1;
}
