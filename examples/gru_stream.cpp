// Prints: 0.381 0.672 0.834

#include "foothill/gru_stream.h"

#include <array>
#include <cstdio>

int main() {
  using foothill::DType;
  // One input and one hidden unit. The rows are the gates r, z, n.
  const std::array<float, 3> input_weights{0, 0, 1};
  const std::array<float, 3> hidden_weights{0, 0, 0};
  const std::array<foothill::ConstTensor, 2> params{
      {{input_weights.data(), DType::f32, {3, 1}}, {hidden_weights.data(), DType::f32, {3, 1}}}};
  foothill::GruStream stream(params, 1, {.bias = false});

  // This part is safe in an audio callback.
  std::array<float, 3> samples{1, 2, 3};
  for (float& sample : samples)
    stream.step({&sample, DType::f32, {1, 1}}, {&sample, DType::f32, {1, 1}});

  for (const float sample : samples) std::printf("%.3f ", sample);
  std::puts("");
}
