#pragma once

#include <array>
#include <bit>

#include "core/loop_nest.h"
#include "cuda/launch.cuh"

namespace foothill::cuda {

struct Division {
  Index quotient;
  Index remainder;
};

/// Divides numbers of 0 or more by a multiplication (Granlund and Montgomery, 1994).
class Divider {
 public:
  Divider() = default;
  /// A divisor of 0 may be held, but not used.
  explicit Divider(Index divisor) : divisor_(divisor) {
    if (divisor <= 1) return;
    __extension__ using Wide = unsigned __int128;
    const auto value = static_cast<std::uint64_t>(divisor);
    shift_ = std::bit_width(value - 1);
    magic_ =
        static_cast<std::uint64_t>((Wide{(std::uint64_t{1} << shift_) - value} << 64) / value) + 1;
  }

  constexpr Index divisor() const { return divisor_; }

  FOOTHILL_DEVICE Division operator()(Index dividend) const {
    const auto value = static_cast<std::uint64_t>(dividend);
    const auto quotient = static_cast<Index>((__umul64hi(value, magic_) + value) >> shift_);
    return {quotient, dividend - quotient * divisor_};
  }

 private:
  Index divisor_ = 1;
  std::uint64_t magic_ = 0;
  int shift_ = 0;
};

/// A LoopNest for kernels, with strides in bytes.
template <std::size_t Operands>
struct Nest {
  using Offsets = std::array<Index, Operands>;

  Nest() = default;
  Nest(const LoopNest& nest, const std::array<DType, Operands>& dtypes) : depth(nest.depth()) {
    for (int level = 0; level < depth; ++level) {
      lengths[level] = Divider(nest[level].length);
      for (std::size_t i = 0; i < Operands; ++i)
        strides[level][i] = bytes_of(nest[level].strides[i], dtypes[i]);
    }
  }

  /// Where the first operands stand at an iteration.
  template <std::size_t Count = Operands>
  FOOTHILL_DEVICE std::array<Index, Count> offsets(Index iteration) const {
    std::array<Index, Count> sums{};
    for (int level = depth - 1; level > 0; --level) {
      const Division step = lengths[level](iteration);
      iteration = step.quotient;
      FOOTHILL_UNROLL
      for (std::size_t i = 0; i < Count; ++i) sums[i] += step.remainder * strides[level][i];
    }
    FOOTHILL_UNROLL
    for (std::size_t i = 0; i < Count; ++i) sums[i] += iteration * strides[0][i];
    return sums;
  }

  /// Whether an operand only ever moves by multiples of a power of two.
  bool keeps_alignment(std::size_t operand, Index bytes) const {
    return std::ranges::all_of(strides,
                               [&](const Offsets& level) { return level[operand] % bytes == 0; });
  }

  int depth = 0;
  std::array<Divider, kMaxRank> lengths{};
  std::array<Offsets, kMaxRank> strides{};
};

}  // namespace foothill::cuda
