#pragma once

#include <array>
#include <cmath>
#include <limits>

#include "cuda/convert.cuh"
#include "cuda/divider.cuh"
#include "cuda/reduce.cuh"
#include "ops/dynamic_quant/plan.h"

// What the kernels for sets of rows and for sets of columns share.

namespace foothill::cuda {

/// Codes then go out in 8 bytes at a time, or 4.
inline constexpr int kQuantLength = 8;
using Levels = std::array<float, kQuantLength>;

/// A set's greatest value, and the negative of its least. Both then combine by `maximum`, which
/// keeps a NaN.
struct Range {
  static constexpr float kNone = -std::numeric_limits<float>::infinity();

  std::array<float, 2> ends{kNone, kNone};

  FOOTHILL_DEVICE void add(float value) { add(Range{{value, -value}}); }
  FOOTHILL_DEVICE void add(const Range& other) {
    ends = {maximum(ends[0], other.ends[0]), maximum(ends[1], other.ends[1])};
  }
};

/// How a set is encoded.
struct Scaling {
  float scale;
  float offset;
  float multiplier;  ///< 1 / scale, or SetScales::kMustDivide.

  static FOOTHILL_DEVICE Scaling of(const Range& range, const CodeRange& codes) {
    const bool empty = range.ends[0] < -range.ends[1];
    const float most = empty ? 0 : range.ends[0];
    const float least = empty ? 0 : -range.ends[1];
    float step = 0;
    if (!codes.symmetric) {
      // Halving both ends is exact where their distance overflows.
      const float shrink = fabsf(most - least) == -Range::kNone ? 0.5F : 1.0F;
      step = (most * shrink - least * shrink) / ((codes.most - codes.least) * shrink);
    }
    // A set too narrow for any step is treated as symmetric, which restores its one value.
    const float scale =
        step != 0 ? step : fabsf(codes.symmetric ? maximum(most, -least) : most) / codes.most;
    if (scale == 0) return {0, 0, 0};
    if (!(scale < -Range::kNone))
      return {std::numeric_limits<float>::quiet_NaN(), 0, SetScales::kMustDivide};
    // Adding -0 keeps the sign of a zero.
    const float offset = codes.symmetric ? -0.0F : (step == 0 ? 0 : codes.most - most / step);
    // Far from zero, the multiplier's rounding error would move a value out of the codes' range.
    const bool tame = scale > 0x1p-126F && scale < 0x1p126F && fabsf(offset) < 256 * codes.most;
    return {scale, offset, tame ? 1 / scale : SetScales::kMustDivide};
  }

  FOOTHILL_DEVICE bool must_divide() const { return multiplier < 0; }
  FOOTHILL_DEVICE float multiplied(float value) const { return fmaf(value, multiplier, offset); }

  /// For any set. One with no finite scale gives zeros.
  FOOTHILL_DEVICE float level(float value, const CodeRange& codes) const {
    if (!must_divide()) return multiplied(value);
    return scale > 0 ? maximum(minimum(value / scale + offset, codes.most), codes.least) : 0;
  }
};

struct QuantTensors {
  const std::byte* x;
  const std::byte* smooth;  ///< Null without smoothing.
  const std::byte* group_index;
  std::byte* values;
  std::byte* scale;
  std::byte* offset;
  Range* partial_ranges;  ///< In the workspace, where several blocks share a set.

  static QuantTensors of(const Launch& launch, const QuantProblem& problem, std::byte* workspace) {
    return {launch.input(0),
            problem.smooth.dtype == DType::none ? nullptr : launch.input(1),
            launch.input(2),
            launch.output(0),
            launch.output(1),
            launch.output(2),
            reinterpret_cast<Range*>(workspace)};
  }

  /// Takes offsets in bytes.
  FOOTHILL_DEVICE void publish(const Scaling& scaling, const CodeRange& codes, Index of_scale,
                               Index of_offset) const {
    write_one<DType::f32>(scaling.scale, scale + of_scale);
    if (!codes.symmetric) write_one<DType::f32>(scaling.offset, offset + of_offset);
  }
};

/// Calls `visitor.template operator()<Codes>()`. It costs less here than a kernel for each would.
template <class Visitor>
FOOTHILL_DEVICE void with_codes(DType codes, const Visitor& visitor) {
  switch (codes) {
    case DType::i8: return visitor.template operator()<DType::i8>();
    case DType::i4: return visitor.template operator()<DType::i4>();
    case DType::f8_e4m3: return visitor.template operator()<DType::f8_e4m3>();
    case DType::f8_e5m2: return visitor.template operator()<DType::f8_e5m2>();
    default: return visitor.template operator()<DType::hif8>();
  }
}

template <Rows Kind>
FOOTHILL_DEVICE void store_codes(const Levels& levels, DType codes, const Row<std::byte>& row,
                                 Index first) {
  with_codes(codes, [&]<DType Codes>() { store<Kind>(narrow<Codes>(levels), row, first); });
}

inline std::array<DType, 4> dtypes_of(const QuantProblem& problem) {
  return {problem.x.dtype, problem.values.dtype, DType::f32, DType::f32};
}

/// Whether x and the values have aligned rows, if their addresses are aligned.
bool has_aligned_rows(const QuantProblem& problem);

Job plan_row_sets(const QuantProblem& problem);
Job plan_column_sets(const QuantProblem& problem);

}  // namespace foothill::cuda
