#pragma once

#include <algorithm>
#include <array>

#include "core/visit.h"
#include "cuda/convert.cuh"
#include "cuda/divider.cuh"
#include "cuda/reduce.cuh"
#include "ops/mhc/jobs.h"

// How the family's kernels reach a token's tensors.

namespace foothill::mhc {

using namespace cuda;

/// Kernels hold arrays for this many streams, or for kMhcMaxStreams.
inline constexpr int kFewStreams = 4;

template <class Visitor>
auto visit_capacity(Index n, const Visitor& visitor) {
  return visit<kFewStreams, int{kMhcMaxStreams}>(
      n <= kFewStreams ? kFewStreams : int{kMhcMaxStreams}, visitor);
}

/// Whether Rows::aligned holds for each that is present, and its tokens are evenly spaced.
template <class... Tensors>
Rows rows_of(const Tensors&... tensors) {
  const auto fits = [](const auto& t) {
    const Index sizes = t.row_stride | t.token_stride | t.columns * t.column_stride;
    return !t.present() || (t.has_dense_rows() && t.run == PerToken::kAll &&
                            sizes % kVectorBytes == 0 && is_aligned(t.data));
  };
  return (fits(tensors) && ...) ? Rows::aligned : Rows::general;
}

/// Calls `visitor.template operator()<T, Kind>()`.
template <class Visitor>
auto visit_streams(DType dtype, Rows kind, const Visitor& visitor) {
  return visit_float(dtype, [&]<DType T>() {
    return kind == Rows::aligned ? visitor.template operator()<T, Rows::aligned>()
                                 : visitor.template operator()<T, Rows::general>();
  });
}

template <Rows Kind = Rows::general, class Byte>
FOOTHILL_DEVICE Row<Byte> row_of(const Tokens<Byte>& tensor, Index token, Index row = 0) {
  const Index start = Kind == Rows::aligned ? token * tensor.token_stride : tensor.offset(token);
  return {tensor.data + start + row * tensor.row_stride, tensor.column_stride, tensor.columns};
}

/// Of a token's element, counting in row-major order.
template <class Byte>
FOOTHILL_DEVICE Byte* address_of(const Tokens<Byte>& tensor, Index token, int element) {
  const int row = tensor.rows > 1 ? element / static_cast<int>(tensor.columns) : 0;
  return row_of(tensor, token, row).data + (element - row * tensor.columns) * tensor.column_stride;
}

/// An f32. An absent tensor holds zeros.
FOOTHILL_DEVICE float read(const Source& tensor, Index token, int element) {
  return tensor.present() ? read_one<DType::f32>(address_of(tensor, token, element)) : 0;
}

FOOTHILL_DEVICE void write(const Sink& tensor, Index token, int element, float value) {
  if (tensor.present()) write_one<DType::f32>(value, address_of(tensor, token, element));
}

/// Deals a row's columns out to threads, where any thread may take any. A token's rows may each
/// have another alignment, so a general share is spread over a warp's columns, whose accesses then
/// merge.
template <int Length, Rows Kind>
struct Share {
  static constexpr int kLength = Length;

  static constexpr Index count(Index columns) {
    return Kind == Rows::aligned ? columns / Length
                                 : ceil_div(columns, Index{kWarp} * Length) * kWarp;
  }

  FOOTHILL_DEVICE Index column(int i) const {
    return Kind == Rows::aligned
               ? number * Length + i
               : (number - number % kWarp) * Length + number % kWarp + Index{i} * kWarp;
  }

  template <DType T>
  FOOTHILL_DEVICE Chunk<T, Length> load(const Row<const std::byte>& row) const {
    if constexpr (Kind == Rows::aligned) return cuda::load<T, Length, Kind>(row, column(0));
    Chunk<T, Length> chunk{};
    FOOTHILL_UNROLL
    for (int i = 0; i < Length; ++i)
      chunk.insert(i, column(i) < row.columns ? read_code<T>(row, column(i)) : 0);
    return chunk;
  }

  template <DType T>
  FOOTHILL_DEVICE void store(const std::array<float, Length>& values,
                             const Row<std::byte>& row) const {
    if constexpr (Kind == Rows::aligned)
      return cuda::store<Kind>(narrow<T>(values), row, column(0));
    FOOTHILL_UNROLL
    for (int i = 0; i < Length; ++i) {
      if (column(i) < row.columns) write_one<T>(values[i], cuda::address_of<T>(row, column(i)));
    }
  }

  /// Of each of a token's streams. Those beyond them are left as they are.
  template <DType T, int Capacity>
  FOOTHILL_DEVICE std::array<Chunk<T, Length>, Capacity> load_streams(const Source& tensor,
                                                                      Index token) const {
    std::array<Chunk<T, Length>, Capacity> streams;
    FOOTHILL_UNROLL
    for (int i = 0; i < Capacity; ++i) {
      if (i < tensor.rows) streams[i] = load<T>(row_of<Kind>(tensor, token, i));
    }
    return streams;
  }

  Index number;
};

/// For kernels that hold all of a token's streams at once.
template <DType T, int Capacity, Rows Kind>
using StreamShare =
    Share<Kind == Rows::aligned && Capacity == kFewStreams ? kVectorLength<T> : 4, Kind>;

template <DType T, int Length>
FOOTHILL_DEVICE void add_scaled(std::array<float, std::size_t{Length}>& sums, float weight,
                                const Chunk<T, Length>& chunk) {
  FOOTHILL_UNROLL
  for (int i = 0; i < Length; ++i) sums[i] = fmaf(weight, value_of(chunk, i), sums[i]);
}

template <DType T, int Length>
FOOTHILL_DEVICE void add_dot(float& sum, const Chunk<T, Length>& x, const Chunk<T, Length>& y) {
  FOOTHILL_UNROLL
  for (int i = 0; i < Length; ++i) sum = fmaf(value_of(x, i), value_of(y, i), sum);
}

/// The sum of the first `n` streams, whose weights lie `stride` apart, added to `sums`.
template <class Sums, class Streams>
FOOTHILL_DEVICE void add_mix(Sums& sums, const float* weights, int stride, const Streams& streams,
                             Index n) {
  FOOTHILL_UNROLL
  for (int i = 0; i < int{std::tuple_size_v<Streams>}; ++i) {
    if (i < n) add_scaled(sums, weights[i * stride], streams[i]);
  }
}

/// The threads of a block that takes a whole token. With many tokens, fewer spend less on their
/// sum.
inline int threads_for_token(Index tokens, Index shares, int most) {
  return threads_for(shares, tokens < Index{4} * gpu().multiprocessors ? most : most / 2);
}

}  // namespace foothill::mhc
