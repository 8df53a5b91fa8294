#pragma once

#include <array>
#include <cstddef>

#include "cpu/copy.h"
#include "cpu/rows.h"
#include "foothill/mhc.h"

namespace foothill::mhc {

/// The streams and one more.
inline constexpr int kMaxMixed = kMhcMaxStreams + 1;

/// Every pass over the streams. For each token, which is a row of every operand:
///
///     outputs[j] = base + the sum over i of weights[j][i] * inputs[i]
///     dots[p][i] += the dot product of partners[p] and inputs[i]
struct Mix {
  std::array<cpu::Rows<const std::byte>, kMaxMixed> inputs;
  std::array<cpu::Rows<const std::byte>, kMaxMixed> partners;
  std::array<cpu::Rows<std::byte>, kMaxMixed> outputs;
  int partner_count = 0;
  int output_count = 0;
  cpu::Rows<const std::byte> base;  ///< Of f32, padded to a whole block.
  const float* weights = nullptr;   ///< A NaN must be the default one.
  float* dots = nullptr;
  /// Where it prefetches, from where it reads. With neither, it does not.
  Index tokens_ahead = 0;
  Index bytes_ahead = 0;
  bool streaming = false;  ///< Only if every output's rows start a line.
  /// Writes a stretch of one output before any of the next. Only if no output is an input.
  bool takes_turns = false;
};

using MixKernel = void (*)(const Mix&, cpu::TileSize);

/// A base needs 2 or 3 inputs.
MixKernel mix_kernel(DType dtype, Index inputs, bool has_base);

/// Writes x times any `gamma` as f32, padded to a whole block, and gives the sum of x squared.
using WidenKernel = float (*)(std::byte* wide, const std::byte* x, const std::byte* gamma,
                              Index count);

WidenKernel widen_kernel(DType dtype);

}  // namespace foothill::mhc
