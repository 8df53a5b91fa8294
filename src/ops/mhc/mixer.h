#pragma once

#include <cmath>
#include <limits>
#include <span>

#include "ops/mhc/mix_kernels.h"
#include "ops/mhc/tokens.h"

namespace foothill::mhc {

/// The tensors of a Mix. Each gives all its rows in turn, and an absent one gives none.
struct MixOperands {
  std::span<const Source> inputs;
  std::span<const Sink> outputs{};
  std::span<const Source> partners{};
};

/// The arrays of a Mix that start at its first token, and at its first column.
struct MixArrays {
  const float* weights = nullptr;
  float* dots = nullptr;
  cpu::Rows<const std::byte> base{};
};

/// Runs a Mix on tensors with any strides.
class Mixer {
 public:
  enum class Prefetch : std::uint8_t { nothing, next_token, next_columns };

  static Prefetch across_tokens(const cpu::Schedule& schedule) {
    return schedule.prefetch ? Prefetch::next_token : Prefetch::nothing;
  }

  Mixer() = default;
  Mixer(DType dtype, Index inputs, Prefetch prefetch, bool streaming, bool has_base = false)
      : kernel_(mix_kernel(dtype, inputs, has_base)),
        inputs_(inputs),
        prefetch_(prefetch),
        streaming_(streaming) {}

  /// It overwrites the dots. The caller must end any streaming.
  void run(const MixOperands& operands, MixArrays arrays, cpu::Range tokens,
           cpu::Range columns) const;

 private:
  MixKernel kernel_ = nullptr;
  Index inputs_ = 0;
  Prefetch prefetch_ = Prefetch::nothing;
  bool streaming_ = false;
};

/// A value as Mix::weights needs it.
inline float weight(float value) {
  return std::isnan(value) ? std::numeric_limits<float>::quiet_NaN() : value;
}

}  // namespace foothill::mhc
