// The backward's two products. Each is shallow or narrow, and so bound by its pass over the
// streams.

#include "ops/mhc/cuda_pre_backward.cuh"

namespace foothill::mhc {
namespace {

constexpr int kLength = 4;
constexpr int kTileTokens = PreBackward::kTileTokens;
constexpr int kTileRows = PreBackward::kTileRows;
constexpr int kThreads = 128;
constexpr int kSumThreads = 256;
using Values = std::array<float, kLength>;

FOOTHILL_DEVICE Values read_four(const float* address) {
  return widen(read_aligned<DType::f32, 4>(reinterpret_cast<const std::byte*>(address)));
}

/// One stream's columns of a row of phi, or of its gradient.
template <class Byte>
FOOTHILL_DEVICE Row<Byte> phi_row(const Tokens<Byte>& phi, int f, Index stream, Index width) {
  return {phi.data + f * phi.row_stride + stream * width * phi.column_stride, phi.column_stride,
          width};
}

struct Tiled : PreBackward {
  Index shares;
  Divider pieces;  ///< Of a stream.
  Divider streams;
};

/// A warp takes a tile of tokens. A block's warps have the same columns, so they share phi's lines.
template <DType T, Rows Kind>
FOOTHILL_KERNEL(kThreads, Kind == Rows::aligned ? 4 : 2)
differentiate_x(const __grid_constant__ Tiled a) {
  constexpr int kAtOnce = Kind == Rows::aligned ? kVectorLength<T> / 2 : 2;
  const Division piece = a.pieces(block_count() - 1 - block_number());
  const auto [tiles, stream] = a.streams(piece.quotient);
  const Index first = (tiles * (thread_count() / kWarp) + thread_number() / kWarp) * kTileTokens;
  const Share<kLength, Kind> share{piece.remainder * kWarp + thread_number() % kWarp};
  if (first >= a.tokens || share.number >= a.shares) return;

  std::array<Values, kTileTokens> sums{};
  for (int f = 0; f < a.projections; f += 4) {
    std::array<Chunk<DType::f32, kLength>, 4> phi{};
    FOOTHILL_UNROLL
    for (int k = 0; k < 4; ++k) {
      if (f + k < a.projections)
        phi[k] = share.template load<DType::f32>(phi_row(a.in.phi, f + k, stream, a.width));
    }
    const float* const tile = a.grad_mix_at(first, f);
    FOOTHILL_UNROLL
    for (int t = 0; t < kTileTokens; ++t) {
      const Values factors = read_four(tile + 4 * t);
      add_mix(sums[t], factors.data(), 1, phi, 4);
    }
  }

  Values gamma{1, 1, 1, 1};
  if (a.in.gamma.present())
    gamma = widen(share.template load<DType::f32>(row_of<Kind>(a.in.gamma, 0, stream)));
  FOOTHILL_UNROLL
  for (int done = 0; done < kTileTokens; done += kAtOnce) {
    std::array<std::array<Chunk<T, kLength>, 3>, kAtOnce> terms{};
    std::array<Chunk<DType::f32, 2>, kAtOnce> weights;
    FOOTHILL_UNROLL
    for (int k = 0; k < kAtOnce; ++k) {
      const Index token = std::min(first + done + k, a.tokens - 1);
      terms[k][0] = share.template load<T>(row_of<Kind>(a.in.x, token, stream));
      terms[k][1] = share.template load<T>(row_of<Kind>(a.back.grad_h_in, token));
      if (a.back.grad_x_post.present())
        terms[k][2] = share.template load<T>(row_of<Kind>(a.back.grad_x_post, token, stream));
      weights[k] = read_aligned<DType::f32, 2>(
          reinterpret_cast<const std::byte*>(a.weights + 2 * (token * a.n + stream)));
    }
    FOOTHILL_UNROLL
    for (int k = 0; k < kAtOnce; ++k) {
      Values result;
      FOOTHILL_UNROLL
      for (int i = 0; i < kLength; ++i)
        result[i] = fmaf(sums[done + k][i], gamma[i], value_of(terms[k][2], i));
      add_mix(result, widen(weights[k]).data(), 1, terms[k], 2);
      if (first + done + k < a.tokens)
        share.template store<T>(result, row_of<Kind>(a.grads.x, first + done + k, stream));
    }
  }
}

struct Slabs : Tiled {
  Divider row_tiles;
  Index slab_tokens;
  Index slabs;
  float* partials;  ///< [slab][F][n * D], before gamma.

  FOOTHILL_DEVICE float* partial_row(Index slab, int f) const {
    return partials + (slab * projections + f) * n * width;
  }
};

template <DType T, Rows Kind>
FOOTHILL_KERNEL(kThreads, 2)
multiply_slabs(const __grid_constant__ Slabs a) {
  constexpr int kAtOnce = Kind == Rows::aligned ? kVectorLength<T> : 4;
  const Division row_tile = a.row_tiles(block_number());
  const Division piece = a.pieces(row_tile.quotient);
  const Division line = a.streams(piece.quotient);
  const Index slab = line.quotient;
  const Index stream = line.remainder;
  const int first_row = static_cast<int>(row_tile.remainder) * kTileRows;
  const Share<kLength, Kind> share{piece.remainder * kThreads + thread_number()};
  if (share.number >= a.shares) return;

  const Index end = std::min((slab + 1) * a.slab_tokens, a.tokens);
  const auto fetch = [&](Index token) {
    return token < end ? share.template load<T>(row_of<Kind>(a.in.x, token, stream))
                       : Chunk<T, kLength>{};
  };
  std::array<Values, kTileRows> sums{};
  std::array<Chunk<T, kLength>, kAtOnce> held;
  FOOTHILL_UNROLL
  for (int k = 0; k < kAtOnce; ++k) held[k] = fetch(slab * a.slab_tokens + k);
  FOOTHILL_NO_UNROLL
  for (Index first = slab * a.slab_tokens; first < end; first += kAtOnce) {
    const float* const tile = a.grad_mix_at(first, first_row);
    FOOTHILL_UNROLL
    for (int k = 0; k < kAtOnce; ++k) {
      const auto x = held[k];
      held[k] = fetch(first + kAtOnce + k);
      FOOTHILL_UNROLL
      for (int f = 0; f < kTileRows; f += 4) {
        const Values factors = read_four(tile + f * kTileTokens + 4 * k);
        FOOTHILL_UNROLL
        for (int i = 0; i < 4; ++i) add_scaled(sums[f + i], factors[i], x);
      }
    }
  }
  FOOTHILL_UNROLL
  for (int f = 0; f < kTileRows; ++f) {
    if (first_row + f >= a.projections) break;
    share.template store<DType::f32>(
        sums[f],
        {reinterpret_cast<std::byte*>(a.partial_row(slab, first_row + f) + stream * a.width),
         sizeof(float), a.width});
  }
}

/// Lanes take columns, and warps take rows of phi.
FOOTHILL_KERNEL(kSumThreads) add_slabs(const __grid_constant__ Slabs a) {
  const Index column = block_number() * kWarp + thread_number() % kWarp;
  const bool exists = column < a.n * a.width;
  const Index stream = column / a.width;
  const auto of_gamma = [&](const auto& gamma) {
    return row_of(gamma, 0, stream).data + (column - stream * a.width) * gamma.column_stride;
  };
  const float gamma =
      exists && a.in.gamma.present() ? read_one<DType::f32>(of_gamma(a.in.gamma)) : 1;
  float grad_gamma = 0;
  for (int f = thread_number() / kWarp; exists && f < a.projections; f += kSumThreads / kWarp) {
    const auto of_phi = [&](const auto& phi) {
      return phi.data + f * phi.row_stride + column * phi.column_stride;
    };
    float sum = 0;
    for (Index slab = 0; slab < a.slabs; ++slab) sum += a.partial_row(slab, f)[column];
    write_one<DType::f32>(sum * gamma, of_phi(a.grads.phi));
    if (a.grads.gamma.present())
      grad_gamma = fmaf(sum, read_one<DType::f32>(of_phi(a.in.phi)), grad_gamma);
  }
  if (!a.grads.gamma.present()) return;
  grad_gamma = add_across_warps(grad_gamma);
  if (exists && thread_number() < kWarp) write_one<DType::f32>(grad_gamma, of_gamma(a.grads.gamma));
}

template <Rows Kind>
Tiled tiled(const PreBackward& a, int threads_across) {
  const Index shares = Share<kLength, Kind>::count(a.width);
  return {a, shares, Divider(ceil_div(shares, threads_across)), Divider(a.n)};
}

}  // namespace

void differentiate_streams(const PreBackward& a) {
  const Rows kind =
      rows_of(a.in.x, a.in.phi, a.in.gamma, a.back.grad_h_in, a.back.grad_x_post, a.grads.x);
  const Index tiles = ceil_div(a.tokens, kTileTokens);
  const int threads = threads_for(tiles * kWarp, kThreads);
  visit_streams(a.in.x.dtype, kind, [&]<DType T, Rows Kind>() {
    const Tiled all = tiled<Kind>(a, kWarp);
    launch(differentiate_x<T, Kind>,
           {ceil_div(tiles, threads / kWarp) * a.n * all.pieces.divisor(), threads}, all);
  });
}

PhiGradient::PhiGradient(WorkspaceLayout& workspace, const PreSizes& sizes) {
  constexpr Index kBlocksPerMultiprocessor = 2;
  constexpr Index kLeastTokens = 32;
  const Index slab_blocks = sizes.n * ceil_div(sizes.width, Index{kThreads} * kLength) *
                            ceil_div(sizes.projections, kTileRows);
  const Index most_slabs =
      std::max<Index>(kBlocksPerMultiprocessor * gpu().multiprocessors / slab_blocks, 1);
  slab_tokens_ =
      round_up(std::max(ceil_div(sizes.tokens(), most_slabs), kLeastTokens), kTileTokens);
  slabs_ = ceil_div(sizes.tokens(), slab_tokens_);
  place_ = workspace.add({slabs_, sizes.projections, sizes.n, sizes.width, sizeof(float)});
}

void PhiGradient::run(const PreBackward& a, std::byte* workspace) const {
  visit_streams(a.in.x.dtype, rows_of(a.in.x), [&]<DType T, Rows Kind>() {
    const Slabs all{tiled<Kind>(a, kThreads), Divider(a.padded_projections / kTileRows),
                    slab_tokens_, slabs_, reinterpret_cast<float*>(workspace + place_)};
    launch(multiply_slabs<T, Kind>,
           {slabs_ * a.n * all.pieces.divisor() * all.row_tiles.divisor(), kThreads}, all);
    launch(add_slabs,
           {ceil_div(a.n * a.width, kWarp), kSumThreads, bytes_of(kSumThreads, DType::f32)}, all);
  });
}

}  // namespace foothill::mhc
