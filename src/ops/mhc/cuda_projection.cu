// The product runs on the tensor cores, with each f32 split into two TF32 numbers. Those hold 22 of
// its 24 bits, and all of a 16-bit stream's.

#include "ops/mhc/cuda_projection.cuh"

namespace foothill::mhc {
namespace {

constexpr int kThreads = 256;
constexpr int kWarpTokens = 16;
constexpr int kBlockTokens = kThreads / kWarp * kWarpTokens;
constexpr int kTileRows = 24;  // Of phi.
constexpr int kSegmentColumns = 512;
constexpr int kLength = 8;
constexpr int kStepColumns = 4 * kLength;

struct Arguments {
  Source x;
  Source phi;
  Source gamma;
  float* partials;
  Projection plan;
};

struct Split {
  static FOOTHILL_DEVICE Split of(float x) {
    const float high = __uint_as_float((__float_as_uint(x) + 0x1000) & ~0x1FFFU);
    return {high, x - high};
  }

  float high;
  float low;
};

/// Odd rows swap their vectors in pairs, so that a warp's reads fall in different banks.
FOOTHILL_DEVICE std::byte* staged(int row, int column) {
  return reinterpret_cast<std::byte*>(shared_memory<float>() + row * kSegmentColumns +
                                      (column ^ row % 2 * 4));
}

/// Puts a segment of phi * gamma in shared memory, with zeros around it.
template <Rows Kind>
FOOTHILL_DEVICE void stage_phi(const Arguments& a, Index first_row, Index stream, Index start) {
  constexpr int kRowVectors = kSegmentColumns / 4;
  constexpr int kRowsAtOnce = kThreads / kRowVectors;
  constexpr int kVectors = Kind == Rows::aligned ? kTileRows / kRowsAtOnce : 2;
  const int thread = afresh(thread_number());
  const int column = thread % kRowVectors * 4;
  const Index width = a.x.columns;
  const bool within = start + column < width;
  std::array<float, 4> gamma{1, 1, 1, 1};
  if (a.gamma.present() && within)
    gamma = widen(load<DType::f32, 4, Kind>(row_of<Kind>(a.gamma, 0, stream), start + column));
  for (int top = thread / kRowVectors; top < kTileRows; top += kVectors * kRowsAtOnce) {
    std::array<Chunk<DType::f32, 4>, kVectors> vectors{};
    FOOTHILL_UNROLL
    for (int k = 0; k < kVectors; ++k) {
      if (const Index row = first_row + top + k * kRowsAtOnce; within && row < a.phi.rows) {
        const std::byte* const data =
            a.phi.data + row * a.phi.row_stride + stream * width * a.phi.column_stride;
        vectors[k] = load<DType::f32, 4, Kind>({data, a.phi.column_stride, width}, start + column);
      }
    }
    FOOTHILL_UNROLL
    for (int k = 0; k < kVectors; ++k) {
      std::array<float, 4> values = widen(vectors[k]);
      FOOTHILL_UNROLL
      for (int i = 0; i < 4; ++i) values[i] *= gamma[i];
      write_aligned(narrow<DType::f32>(values), staged(top + k * kRowsAtOnce, column));
    }
  }
}

/// A warp's sums for its tokens. Lane 4g + t reads tokens g and g + 8, at columns 8t to 8t + 7 of a
/// step.
template <DType T>
struct Sums {
  using Pair = std::array<Chunk<T, kLength>, 2>;

  std::array<std::array<float, 4>, kTileRows / 8> projections{};
  std::array<float, 2> squares{};

  FOOTHILL_DEVICE void add(const Pair& x, int column) {
    add_dot(squares[0], x[0], x[0]);
    add_dot(squares[1], x[1], x[1]);
    FOOTHILL_UNROLL
    for (int tile = 0; tile < kTileRows / 8; ++tile) {
      const int row = 8 * tile + thread_number() % kWarp / 4;
      const std::array phi{read_aligned<DType::f32, 4>(staged(row, column)),
                           read_aligned<DType::f32, 4>(staged(row, column + 4))};
      // The tensor cores' additions truncate, so each of their sums is kept short.
      std::array<float, 4> sum{};
      FOOTHILL_UNROLL
      for (int i = 0; i < kLength; i += 2) {
        const Split first = Split::of(value_of(phi[i / 4], i % 4));
        const Split second = Split::of(value_of(phi[i / 4], i % 4 + 1));
        const std::array values{value_of(x[0], i), value_of(x[1], i), value_of(x[0], i + 1),
                                value_of(x[1], i + 1)};
        std::array<float, 4> high;
        std::array<float, 4> low;
        FOOTHILL_UNROLL
        for (int k = 0; k < 4; ++k) {
          const Split split = T == DType::f32 ? Split::of(values[k]) : Split{values[k], 0};
          high[k] = split.high;
          low[k] = split.low;
        }
        if constexpr (T == DType::f32) multiply_tf32(sum, low, {first.high, second.high});
        multiply_tf32(sum, high, {first.low, second.low});
        multiply_tf32(sum, high, {first.high, second.high});
      }
      FOOTHILL_UNROLL
      for (int k = 0; k < 4; ++k) projections[tile][k] += sum[k];
    }
  }
};

/// What a thread works on. It is found afresh at each stage, which spares registers for the
/// product.
struct Task {
  static FOOTHILL_DEVICE Task of(const Projection& plan) {
    const int block = afresh(static_cast<int>(block_number()));
    const int thread = afresh(thread_number());
    const auto row_tiles = static_cast<int>(plan.row_tiles);
    const auto parts = static_cast<int>(plan.parts);
    const Index first =
        Index{block / row_tiles / parts} * kBlockTokens + Index{thread / kWarp} * kWarpTokens;
    return {block % row_tiles * kTileRows, block / row_tiles % parts, first + thread % kWarp / 4,
            first < plan.tokens};
  }

  int first_row;
  int part;
  Index token;
  bool warp_has_tokens;
};

template <DType T, Rows Kind>
FOOTHILL_DEVICE void add_segment(const Arguments& a, int segment, Sums<T>& sums) {
  constexpr int kAhead = Kind == Rows::aligned ? kVectorLength<T> / 4 : 1;
  const Task task = Task::of(a.plan);
  const int stream = segment / static_cast<int>(a.plan.stream_segments);
  const Index start = (segment - stream * a.plan.stream_segments) * kSegmentColumns;
  const int columns = task.warp_has_tokens
                          ? static_cast<int>(std::min(a.x.columns - start, Index{kSegmentColumns}))
                          : 0;
  const auto segment_of = [&](Index token) -> Row<const std::byte> {
    const auto row = row_of<Kind>(a.x, std::min(token, a.plan.tokens - 1), stream);
    return {row.data + start * row.step, row.step, columns};
  };
  const std::array rows{segment_of(task.token), segment_of(task.token + 8)};
  const auto fetch = [&](int column) -> typename Sums<T>::Pair {
    if (column >= columns) return {};
    return {load<T, kLength, Kind>(rows[0], column), load<T, kLength, Kind>(rows[1], column)};
  };
  const int own_column = thread_number() % 4 * kLength;
  std::array<typename Sums<T>::Pair, kAhead> held;
  FOOTHILL_UNROLL
  for (int k = 0; k < kAhead; ++k) held[k] = fetch(own_column + k * kStepColumns);
  __syncthreads();
  stage_phi<Kind>(a, task.first_row, stream, start);
  __syncthreads();
  FOOTHILL_NO_UNROLL
  for (int done = 0; done < columns; done += kAhead * kStepColumns) {
    FOOTHILL_UNROLL
    for (int k = 0; k < kAhead; ++k) {
      const int column = done + k * kStepColumns + own_column;
      const auto x = held[k];
      held[k] = fetch(column + kAhead * kStepColumns);
      sums.add(x, column);
    }
  }
}

template <DType T, Rows Kind>
FOOTHILL_KERNEL(kThreads, 2)
project(const __grid_constant__ Arguments a) {
  const Projection& plan = a.plan;
  const auto first = static_cast<int>(Task::of(plan).part * plan.part_segments);
  const auto end =
      static_cast<int>(std::min(first + plan.part_segments, a.x.rows * plan.stream_segments));
  Sums<T> sums;
  for (int segment = first; segment < end; ++segment) add_segment<T, Kind>(a, segment, sums);

  const Task task = Task::of(plan);
  FOOTHILL_UNROLL
  for (int half = 0; half < 2; ++half) {
    const float squares = reduce_lanes(sums.squares[half], 4);
    const Index token = task.token + Index{8} * half;
    if (token >= plan.tokens) continue;
    float* const row = a.partials + (task.part * plan.tokens + token) * plan.pitch;
    if (task.first_row == 0 && thread_number() % 4 == 0) row[0] = squares;
    FOOTHILL_UNROLL
    for (int tile = 0; tile < kTileRows / 8; ++tile) {
      const int f = task.first_row + 8 * tile + thread_number() % 4 * 2;
      const std::array pair{sums.projections[tile][2 * half], sums.projections[tile][2 * half + 1]};
      if (f < a.phi.rows)
        write_aligned(narrow<DType::f32>(pair),
                      reinterpret_cast<std::byte*>(row + Projection::kFirstProjection + f));
    }
  }
}

}  // namespace

Projection::Projection(WorkspaceLayout& workspace, const PreSizes& sizes)
    : tokens(sizes.tokens()),
      pitch(round_up(kFirstProjection + sizes.projections, 2)),
      row_tiles(ceil_div(sizes.projections, kTileRows)),
      stream_segments(ceil_div(sizes.width, kSegmentColumns)),
      // With very many rows, the parts would otherwise outgrow x.
      part_segments(ceil_div(row_tiles, 4)) {
  parts = ceil_div(sizes.n * stream_segments, part_segments);
  place = workspace.add({parts, tokens, pitch, sizeof(float)});
}

void Projection::run(const MhcPreInputs<Source>& in, std::byte* workspace) const {
  const Arguments a{in.x, in.phi, in.gamma, reinterpret_cast<float*>(workspace + place), *this};
  const Grid grid{ceil_div(tokens, kBlockTokens) * parts * row_tiles, kThreads,
                  bytes_of(Index{kTileRows} * kSegmentColumns, DType::f32)};
  const Rows kind = in.x.columns % kLength == 0 ? rows_of(in.x, in.phi, in.gamma) : Rows::general;
  visit_streams(in.x.dtype, kind, [&]<DType T, Rows Kind>() { launch(project<T, Kind>, grid, a); });
}

}  // namespace foothill::mhc
