// Both directions go through the space side in order, padding included, in the widest words that
// the tensors allow. A group of lanes takes a piece of a row, so that they find the row only once.

#include <algorithm>
#include <bit>

#include "core/visit.h"
#include "cuda/chunk.cuh"
#include "cuda/divider.cuh"
#include "ops/space_to_batch/plan.h"

namespace foothill {
namespace cuda {
namespace {

constexpr int kThreads = 256;
constexpr int kWordsPerThread = 4;

/// Byte offsets into both tensors.
struct Place {
  Index space = 0;
  Index batch = 0;
  bool is_padding = false;
};

struct Axis : BlockAxis {
  Divider positions;
  Divider blocks;

  template <bool ToBatch>
  FOOTHILL_DEVICE void advance(Place& place, Index position) const {
    const Index in_space = ToBatch ? position - before : position;
    const Division in_batch = blocks(ToBatch ? position : position + before);
    place.space += in_space * space_stride;
    place.batch += in_batch.quotient * batch_stride + in_batch.remainder * offset_stride;
    if (ToBatch) place.is_padding = place.is_padding || in_space < 0 || in_space >= space_length;
  }
};

struct Arguments {
  const std::byte* x;
  std::byte* out;
  int rank;  ///< Of the axes outside the columns.
  int lane_bits;
  Index groups;
  Index row_words;
  Divider pieces;  ///< Of a row.
  Divider unit_words;
  Axis columns;
  std::array<Axis, kMaxRank> axes;
};

template <int WordBytes, bool ToBatch>
FOOTHILL_KERNEL(kThreads)
move_blocks(const __grid_constant__ Arguments a) {
  const Index group = grid_thread() >> a.lane_bits;
  if (group >= a.groups) return;
  const Division piece = a.pieces(group);
  Place row;
  Index rest = piece.quotient;
  for (int level = a.rank - 1; level >= 0; --level) {
    const Division step = a.axes[level].positions(rest);
    a.axes[level].advance<ToBatch>(row, step.remainder);
    rest = step.quotient;
  }

  const Index first = (piece.remainder * kWordsPerThread << a.lane_bits) +
                      (thread_number() & ((1 << a.lane_bits) - 1));
  std::array<Chunk<DType::u8, WordBytes>, kWordsPerThread> words{};
  std::array<std::byte*, kWordsPerThread> destinations{};
  FOOTHILL_UNROLL
  for (int k = 0; k < kWordsPerThread; ++k) {
    const Index word = first + (k << a.lane_bits);
    if (word >= a.row_words) continue;
    const Division column = a.unit_words(word);
    Place place = row;
    a.columns.advance<ToBatch>(place, column.quotient);
    const Index within = column.remainder * WordBytes;
    if (!place.is_padding)
      words[k] =
          read_aligned<DType::u8, WordBytes>(a.x + (ToBatch ? place.space : place.batch) + within);
    destinations[k] = a.out + (ToBatch ? place.batch : place.space) + within;
  }
  FOOTHILL_UNROLL
  for (int k = 0; k < kWordsPerThread; ++k) {
    if (destinations[k] != nullptr) write_aligned(words[k], destinations[k]);
  }
}

}  // namespace
}  // namespace cuda

cuda::Job plan_blocks_cuda(const SpaceBatchProblem& problem) {
  using namespace cuda;
  const auto axis_of = [&](const BlockAxis& axis) {
    return Axis{axis,
                Divider(problem.to_batch ? axis.batch_length * axis.block : axis.space_length),
                Divider(axis.block)};
  };
  // A long dense run was left an axis, and here joins the unit.
  const BlockAxis& last = problem.columns();
  const bool joins =
      last.plain() && last.space_stride == problem.unit && last.batch_stride == problem.unit;
  const Index unit = problem.unit * (joins ? last.space_length : 1);
  Arguments a{};
  a.rank = problem.rank - (joins ? 2 : 1);
  a.columns = axis_of(problem.axes[a.rank]);
  Index rows = 1;
  Index multiples = unit | kVectorBytes;
  for (int level = 0; level <= a.rank; ++level) {
    const Axis& axis = a.axes[level] = axis_of(problem.axes[level]);
    if (level < a.rank) rows *= axis.positions.divisor();
    if (axis.positions.divisor() > 1 || !axis.plain())
      multiples |= axis.space_stride | axis.batch_stride | axis.offset_stride;
  }

  return {[=, to_batch = problem.to_batch](const Launch& addresses) {
    Arguments bound = a;
    bound.x = addresses.input(0);
    bound.out = addresses.output(0);
    const int word_bytes = 1 << std::countr_zero(static_cast<std::uintptr_t>(multiples) |
                                                 reinterpret_cast<std::uintptr_t>(bound.x) |
                                                 reinterpret_cast<std::uintptr_t>(bound.out));
    bound.unit_words = Divider(unit / word_bytes);
    bound.row_words = unit / word_bytes * a.columns.positions.divisor();
    // A warp, unless rows are shorter: more lanes would waste more of a row's last piece.
    const auto lanes =
        static_cast<unsigned>(std::min<Index>(ceil_div(bound.row_words, kWordsPerThread), kWarp));
    bound.lane_bits = std::bit_width(lanes - 1);
    bound.pieces = Divider(ceil_div(bound.row_words, kWordsPerThread << bound.lane_bits));
    bound.groups = rows * bound.pieces.divisor();
    const auto kernel = visit<16, 8, 4, 2, 1>(word_bytes, [&]<int Bytes>() {
      return to_batch ? move_blocks<Bytes, true> : move_blocks<Bytes, false>;
    });
    launch(kernel, {ceil_div(bound.groups << bound.lane_bits, kThreads), kThreads}, bound);
  }};
}

}  // namespace foothill
