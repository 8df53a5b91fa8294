#pragma once

#include <array>

#include "core/visit.h"
#include "ops/gru/cuda_split.h"
#include "ops/gru/cuda_tables.cuh"

// The recurrence of one layer, forward or backward. In each round, every unit of every sample takes
// its sums of the last round's published values times the hidden weights, and publishes anew.
//
// A Cell is the arguments of one direction, with:
//   kShape    its CellShape
//   weights   the View of the hidden weights
//   inputs    f32 [row][kShape.inputs][hidden], which do not depend on the state
//   start(sample, unit, hidden)                   gives a CellState
//   advance(turn, inputs, sums, state, publish)   calls `publish(values)` once, as early as it can
//   finish(sample, unit, hidden, state)

namespace foothill::rnn {

/// The first is what the steps carry. The others are biases, or the sums of their gradients.
using CellState = std::array<float, kCellStateFloats>;

/// One unit in one round.
struct Turn {
  Index sample;
  int unit;
  int hidden;
  StepRows step;  ///< With no samples in a round that has no step.

  FOOTHILL_DEVICE bool has_step() const { return sample < step.samples; }
  FOOTHILL_DEVICE Index row() const { return step.first_row + sample; }
};

template <class Cell>
struct Recurrence {
  using Inputs = std::array<float, Cell::kShape.inputs>;
  using Sums = std::array<float, Cell::kShape.sums>;
  using Published = std::array<float, Cell::kShape.published>;

  std::array<Cell, 2> cells;
  Steps steps;
  int hidden;
  int directions;
  GpuSplit split;
  std::byte* memory;  ///< That of the split's places.

  /// There is one more round than there are steps.
  FOOTHILL_DEVICE Turn turn(int direction, Index round, Index sample, int unit) const {
    const Index number = round - (Cell::kShape.is_backward ? 0 : 1);
    if (number < 0 || number >= steps.count) return {sample, unit, hidden, {}};
    return {
        sample, unit, hidden,
        steps[(direction == 1) == Cell::kShape.is_backward ? number : steps.count - 1 - number]};
  }

  FOOTHILL_DEVICE const float* input(int direction, const Turn& at, int i) const {
    return cells[direction].inputs + at.row() * input_pitch(Cell::kShape, hidden) +
           (i * hidden + at.unit);
  }
};

/// A block of a team that keeps the weights in its registers. A thread has one unit's weights for
/// one slice of the columns. Between products it is the cell of that unit for the sample of that
/// number.
template <class Cell, DType T, int Columns>
class TeamMember {
 public:
  static constexpr CellShape kShape = Cell::kShape;
  using All = Recurrence<Cell>;

  FOOTHILL_DEVICE explicit TeamMember(const All& all) : a_(all), s_(all.split) {
    const auto block = static_cast<int>(block_number());
    team_ = block / s_.members;
    direction_ = team_ % a_.directions;
    slice_ = thread_number() / s_.units;
    unit_ = block % s_.members * s_.units + thread_number() % s_.units;
    const int first_sample = team_ / a_.directions * s_.samples;
    samples_ = static_cast<int>(std::min<Index>(a_.steps.batch - first_sample, s_.samples));
    sample_ = first_sample + slice_;
  }

  FOOTHILL_DEVICE void run() {
    const Cell& cell = a_.cells[direction_];
    const bool is_cell = slice_ < samples_ && unit_ < a_.hidden;
    for (int round = 0; is_cell && round < kInputRounds - 1; ++round) prefetch(round);
    load_weights(cell.weights);
    CellState state{};
    if (is_cell) state = cell.start(sample_, unit_, a_.hidden);
    for (int i = thread_number(); i < s_.vector_floats; i += thread_count()) vectors()[i] = 0;
    __syncthreads();

    const auto last = static_cast<int>(a_.steps.count);
    for (int round = 0;; ++round) {
      if (is_cell) {
        await_copies<kInputRounds - 2>();
        typename All::Inputs inputs;
        FOOTHILL_UNROLL
        for (int i = 0; i < kShape.inputs; ++i) inputs[i] = *prefetched(round, i);
        const auto publish_now = [&](const typename All::Published& values) {
          publish(round, values);
        };
        cell.advance(a_.turn(direction_, round, sample_, unit_), inputs,
                     round == 0 ? typename All::Sums{} : gather_sums(), state, publish_now);
        prefetch(round + kInputRounds - 1);
      } else if (slice_ < samples_ && unit_ < width()) {
        publish(round, {});
      }
      if (round == last) break;
      if (s_.members > 1) collect(round);
      __syncthreads();
      if (slice_ < s_.slices) multiply_vectors();
      __syncthreads();
    }
    if (is_cell) cell.finish(sample_, unit_, a_.hidden, state);
  }

 private:
  FOOTHILL_DEVICE int width() const { return s_.slices * Columns; }
  /// [sample][published][width]
  FOOTHILL_DEVICE float* vectors() const { return shared_memory<float>(); }
  /// [sample][sum][slice][unit]
  FOOTHILL_DEVICE float* partials(int sample) const {
    return vectors() + s_.vector_floats + sample * s_.partials_pitch;
  }
  FOOTHILL_DEVICE float* prefetched(int round, int i) const {
    return partials(s_.samples) +
           (round % kInputRounds * kShape.inputs + i) * (s_.samples * s_.units) + thread_number();
  }
  FOOTHILL_DEVICE std::uint32_t* mailbox(int round) const {
    return reinterpret_cast<std::uint32_t*>(a_.memory + s_.mailboxes) +
           (2 * team_ + round % 2) * s_.vector_floats;
  }

  /// Slices take turns at every four columns, so that a warp's reads fall in different banks.
  FOOTHILL_DEVICE void load_weights(const View& matrix) {
    const Index along = kShape.is_backward ? matrix.row_stride : matrix.column_stride;
    const Index across = kShape.is_backward ? matrix.column_stride : matrix.row_stride;
    std::array<std::array<Chunk<T, 4>, Columns / 4>, kGates> chunks{};
    FOOTHILL_UNROLL
    for (int gate = 0; gate < kGates; ++gate) {
      if (unit_ >= a_.hidden || slice_ >= s_.slices) break;
      const Row<const std::byte> row{
          matrix.data + gate * a_.hidden * matrix.row_stride + unit_ * across, along, a_.hidden};
      FOOTHILL_UNROLL
      for (int j = 0; j < Columns / 4; ++j)
        chunks[gate][j] = load<T, 4, Rows::general>(row, 4 * (j * s_.slices + slice_));
    }
    FOOTHILL_UNROLL
    for (int gate = 0; gate < kGates; ++gate) {
      FOOTHILL_UNROLL
      for (int i = 0; i < Columns; ++i) weights_[gate][i] = value_of(chunks[gate][i / 4], i % 4);
    }
  }

  FOOTHILL_DEVICE void prefetch(int round) const {
    if (const Turn turn = a_.turn(direction_, round, sample_, unit_); turn.has_step()) {
      FOOTHILL_UNROLL
      for (int i = 0; i < kShape.inputs; ++i)
        start_copy(prefetched(round, i), a_.input(direction_, turn, i));
    }
    commit_copies();
  }

  /// Between blocks, a value's lowest bit tells it from the one that its mailbox held two rounds
  /// ago. No fence is needed then, and a block cannot run further ahead than that.
  static FOOTHILL_DEVICE unsigned stamp(int round) { return ~round >> 1 & 1; }

  FOOTHILL_DEVICE void publish(int round, const typename All::Published& values) const {
    FOOTHILL_UNROLL
    for (int i = 0; i < kShape.published; ++i) {
      const int at = (slice_ * kShape.published + i) * width() + unit_;
      if (s_.members == 1) {
        vectors()[at] = values[i];
      } else {
        post(mailbox(round) + at, (__float_as_uint(values[i]) & ~1U) | stamp(round));
      }
    }
  }

  FOOTHILL_DEVICE void collect(int round) const {
    constexpr int kAtOnce = Columns < 32 ? 4 : 2;
    const auto* const from = reinterpret_cast<const uint4*>(mailbox(round));
    const int count = samples_ * kShape.published * width() / 4;
    const unsigned flip = stamp(round);
    for (int first = thread_number(); first < count; first += kAtOnce * thread_count()) {
      std::array<uint4, kAtOnce> words{};
      for (unsigned stale = 1; (stale & 1) != 0;) {
        FOOTHILL_UNROLL
        for (int k = 0; k < kAtOnce; ++k) {
          if (first + k * thread_count() < count)
            words[k] = poll(from + first + k * thread_count());
        }
        stale = 0;
        FOOTHILL_UNROLL
        for (int k = 0; k < kAtOnce; ++k) {
          if (first + k * thread_count() >= count) continue;
          uint4& w = words[k];
          w = {w.x ^ flip, w.y ^ flip, w.z ^ flip, w.w ^ flip};
          stale |= w.x | w.y | w.z | w.w;
        }
      }
      FOOTHILL_UNROLL
      for (int k = 0; k < kAtOnce; ++k) {
        if (first + k * thread_count() < count)
          reinterpret_cast<uint4*>(vectors())[first + k * thread_count()] = words[k];
      }
    }
  }

  FOOTHILL_DEVICE void multiply_vectors() const {
    for (int sample = 0; sample < samples_; ++sample) {
      const float* const own = vectors() + sample * kShape.published * width() + 4 * slice_;
      std::array<float, kGates> sums{};
      FOOTHILL_UNROLL
      for (int j = 0; j < Columns / 4; ++j) {
        FOOTHILL_UNROLL
        for (int gate = 0; gate < kGates; ++gate) {
          const float* const four = own + gate % kShape.published * width() + 4 * j * s_.slices;
          const auto values =
              widen(read_aligned<DType::f32, 4>(reinterpret_cast<const std::byte*>(four)));
          FOOTHILL_UNROLL
          for (int i = 0; i < 4; ++i)
            sums[gate] = fmaf(weights_[gate][4 * j + i], values[i], sums[gate]);
        }
      }
      if (kShape.sums == 1) sums[0] += sums[1] + sums[2];
      FOOTHILL_UNROLL
      for (int i = 0; i < kShape.sums; ++i)
        partials(sample)[i * s_.slices * s_.units + thread_number()] = sums[i];
    }
  }

  FOOTHILL_DEVICE typename All::Sums gather_sums() const {
    const float* own = partials(slice_) + (thread_number() - slice_ * s_.units);
    typename All::Sums sums{};
    for (int slice = 0; slice < s_.slices; ++slice, own += s_.units) {
      FOOTHILL_UNROLL
      for (int i = 0; i < kShape.sums; ++i) sums[i] += own[i * s_.slices * s_.units];
    }
    return sums;
  }

  const All& a_;
  const GpuSplit& s_;
  int team_;
  int direction_;
  int slice_;
  int unit_;
  int samples_;
  int sample_;
  std::array<std::array<float, Columns>, kGates> weights_;
};

template <class Cell, DType T, int Columns>
FOOTHILL_KERNEL(kTeamThreads, 1)
recur_on_chip(const __grid_constant__ Recurrence<Cell> a) {
  TeamMember<Cell, T, Columns> member(a);
  await_turn();
  member.run();
}

/// One round, between two of cuBLASLt's products.
template <class Cell>
struct Round : Recurrence<Cell> {
  Index number;
  Index cells_per_direction;
  Divider units;
  std::array<View, 2> sums;
  std::array<View, 2> published;
};

inline constexpr int kRoundThreads = 256;

template <class Cell>
FOOTHILL_KERNEL(kRoundThreads)
recur_once(const __grid_constant__ Round<Cell> a) {
  const int direction = grid_thread() < a.cells_per_direction ? 0 : 1;
  const Index cells = a.directions * a.cells_per_direction;
  const Division place = a.units(grid_thread() - direction * a.cells_per_direction);
  const Cell& cell = a.cells[direction];
  await_turn();
  if (grid_thread() >= cells) return;

  const Turn turn = a.turn(direction, a.number, place.quotient, static_cast<int>(place.remainder));
  float* const kept = reinterpret_cast<float*>(a.memory + a.split.states) + grid_thread();
  typename Round<Cell>::Inputs inputs{};
  typename Round<Cell>::Sums sums{};
  CellState state;
  FOOTHILL_UNROLL
  for (int i = 0; i < Cell::kShape.inputs; ++i)
    inputs[i] = turn.has_step() ? *a.input(direction, turn, i) : 0;
  if (a.number == 0) {
    state = cell.start(turn.sample, turn.unit, a.hidden);
  } else {
    FOOTHILL_UNROLL
    for (int i = 0; i < Cell::kShape.sums; ++i)
      sums[i] = read_one<DType::f32>(
          address_of(a.sums[direction], turn.sample, 0, i * a.hidden + turn.unit));
    FOOTHILL_UNROLL
    for (int i = 0; i < kCellStateFloats; ++i) state[i] = kept[i * cells];
  }
  cell.advance(turn, inputs, sums, state, [&](const typename Round<Cell>::Published& values) {
    FOOTHILL_UNROLL
    for (int i = 0; i < Cell::kShape.published; ++i)
      write(a.published[direction], turn.sample, 0, i * a.hidden + turn.unit, values[i]);
  });
  if (a.number == a.steps.count) return cell.finish(turn.sample, turn.unit, a.hidden, state);
  FOOTHILL_UNROLL
  for (int i = 0; i < kCellStateFloats; ++i) {
    if (i == 0 || a.number == 0 || Cell::kShape.is_backward) kept[i * cells] = state[i];
  }
}

template <class Cell>
void recur_in_rounds(const Recurrence<Cell>& all, const Call& call, Index layer,
                     std::byte* blas_workspace) {
  const Sizes& sizes = call.sizes();
  const GpuSplit& split = all.split;
  Round<Cell> round{all, 0, sizes.batch * sizes.hidden, Divider(sizes.hidden), {}, {}};
  std::array<std::function<void()>, 2> products;
  for (int d = 0; d < all.directions && sizes.steps > 0; ++d) {
    const auto rows = [&](Index place, Index count, DType dtype) {
      return Table::of_matrix({}, sizes.batch, count * sizes.hidden)
          .dense(all.memory + place, dtype);
    };
    const Table sums = rows(split.sums[d], Cell::kShape.sums, DType::f32);
    const Table published = rows(split.published[d], Cell::kShape.published, sizes.dtype);
    const BlasMatrix weights = call.weights(layer * sizes.directions + d, kHiddenWeights)
                                   .staged(all.memory + split.staged_weights[d])
                                   .matrix();
    round.sums[d] = sums.view;
    round.published[d] = published.view;
    products[d] = prepare_product(published.matrix(),
                                  Cell::kShape.is_backward ? weights : weights.transposed(),
                                  sums.matrix(), false, blas_workspace);
  }
  for (; round.number <= sizes.steps; ++round.number) {
    for (int d = 0; d < all.directions && round.number > 0; ++d) products[d]();
    launch(recur_once<Cell>,
           {ceil_div(all.directions * round.cells_per_direction, kRoundThreads), kRoundThreads},
           round);
  }
}

template <class Cell>
void recur(const Recurrence<Cell>& all, const Call& call, Index layer, std::byte* blas_workspace) {
  const GpuSplit& split = all.split;
  if (all.steps.batch == 0 || all.hidden == 0) return;
  if (!split.is_on_chip()) return recur_in_rounds(all, call, layer, blas_workspace);
  if (split.members > 1) fill_zeros(all.memory + split.mailboxes, split.mailbox_bytes());
  const auto kernel = visit_float(call.sizes().dtype, [&]<DType T>() {
    return visit<kTeamColumns[0], kTeamColumns[1], kTeamColumns[2]>(
        split.columns, []<int Columns>() { return recur_on_chip<Cell, T, Columns>; });
  });
  launch(kernel,
         {Index{split.teams} * split.members,
          threads_for(Index{split.units} * split.slices, kTeamThreads), split.shared_bytes,
          split.members > 1},
         all);
}

}  // namespace foothill::rnn
