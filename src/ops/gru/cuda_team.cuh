#pragma once

#include <array>

#include "ops/gru/cuda_cell.cuh"

namespace foothill::rnn {

/// A block of a team that keeps the hidden weights in its registers. A thread has one unit's
/// weights for one slice of the columns. Between products it is the cell of that unit, for the
/// sample whose number is that of its slice.
///
/// Rounds touch only shared memory and the team's mailboxes. After each lap of a few rounds, all
/// threads write out that lap's results, and send for the inputs of the lap after next.
template <class Cell, DType T, int Columns>
class TeamMember {
 public:
  static constexpr CellShape kShape = Cell::kShape;
  using All = Recurrence<Cell>;

  FOOTHILL_DEVICE explicit TeamMember(const All& all) : a_(all), s_(all.split) {}

  FOOTHILL_DEVICE void run() {
    for (int i = thread_number(); i < s_.records; i += thread_count())
      shared_memory<float>()[i] = 0;
    turn_over(-2);
    turn_over(-1);
    load_weights();
    const Seat seat = seat_of(thread_number());
    const int samples = team().samples;
    const bool is_cell = seat.slice < samples && seat.unit < s_.slices * Columns;
    const bool has_weights = seat.slice < s_.slices;
    if (is_cell)
      state() = seat.unit < a_.hidden
                    ? cell().start(team().first_sample + seat.slice, seat.unit, a_.hidden)
                    : CellState{};
    await_copies<1>();
    __syncthreads();

    // The vectors are [sample][slice][published][column], and the partial sums
    // [sample][thread][sum].
    const int vector = seat.slice * s_.slices + seat.unit / Columns;
    const int publish_at = s_.members == 1 ? vector * kSlicePitch + seat.unit % Columns
                                           : vector * kSliceFloats + seat.unit % Columns;
    const int gather_at = s_.partials + seat.slice * s_.partials_pitch +
                          (thread_number() - seat.slice * s_.units) * kShape.sums;
    const int last = static_cast<int>(a_.steps.count);
    for (int lap = 0, round = 0;; ++lap) {
      for (int left = s_.lap_rounds; left > 0; --left, ++round) {
        if (is_cell)
          publish(
              round, publish_at,
              advance(record(lap, (s_.lap_rounds - left) * s_.cells + thread_number()), gather_at));
        if (left == 1 || round == last) {
          await_copies<0>();
          __syncthreads();
          turn_over(lap);
        }
        if (round == last) return finish();
        if (s_.members > 1) collect(round, samples);
        __syncthreads();
        if (has_weights) multiply_vectors(seat.slice, samples);
        __syncthreads();
      }
    }
  }

 private:
  static constexpr int kSliceFloats = kShape.published * Columns;
  static constexpr int kSlicePitch = slice_pitch(kShape, Columns);

  struct Team {
    int number;
    int direction;
    int first_sample;
    int samples;
    int first_unit;  ///< Of this block.
  };

  struct Seat {
    int slice;
    int unit;
  };

  // What is seldom needed is worked out afresh, since the weights leave no registers for it.

  FOOTHILL_DEVICE Team team() const {
    const int block = afresh(static_cast<int>(block_number()));
    const int number = s_.by_members(block);
    const int first_sample = (number >> (a_.directions - 1)) * s_.samples;
    return {number, number & (a_.directions - 1), first_sample,
            std::min(static_cast<int>(a_.steps.batch) - first_sample, s_.samples),
            (block - number * s_.members) * s_.units};
  }

  FOOTHILL_DEVICE Seat seat_of(int thread) const {
    const int slice = s_.by_units(thread);
    return {slice, team().first_unit + thread - slice * s_.units};
  }

  FOOTHILL_DEVICE const Cell& cell() const { return a_.cells[team().direction]; }

  FOOTHILL_DEVICE CellState& state() const {
    return reinterpret_cast<CellState*>(shared_memory<float>() + s_.cell_states)[thread_number()];
  }

  FOOTHILL_DEVICE Record& record(int lap, int item) const {
    return reinterpret_cast<Record*>(shared_memory<float>() +
                                     s_.records)[(lap & 1) * s_.lap_rounds * s_.cells + item];
  }

  FOOTHILL_DEVICE std::uint32_t* mailbox(int round) const {
    return reinterpret_cast<std::uint32_t*>(a_.memory + s_.mailboxes) +
           (2 * team().number + (round & 1)) * s_.mailbox_words;
  }

  FOOTHILL_DEVICE void load_weights() {
    const View& matrix = cell().weights;
    const auto [slice, unit] = seat_of(thread_number());
    const Index along = kShape.is_backward ? matrix.row_stride : matrix.column_stride;
    const Index across = kShape.is_backward ? matrix.column_stride : matrix.row_stride;
    const int count = unit < a_.hidden ? a_.hidden - slice * Columns : 0;
    FOOTHILL_UNROLL
    for (int gate = 0; gate < kGates; ++gate) {
      const std::byte* address = matrix.data + gate * a_.hidden * matrix.row_stride +
                                 unit * across + slice * Columns * along;
      if (!kShape.is_backward && count >= Columns && along == bytes_of(1, T) &&
          is_aligned(address)) {
        weights_[gate] = widen(read_aligned<T, Columns>(address));
        continue;
      }
      FOOTHILL_UNROLL
      for (int i = 0; i < Columns; ++i, address += along)
        weights_[gate][i] = i < count ? read_one<T>(address) : 0;
    }
  }

  FOOTHILL_DEVICE void turn_over(int lap) const {
    for (int item = afresh(thread_number()); item < s_.lap_rounds * s_.cells;
         item += thread_count()) {
      const int in_lap = s_.by_cells(item);
      const Seat seat = seat_of(item - in_lap * s_.cells);
      const Team own = team();
      const auto turn_in = [&](int which) {
        return a_.turn(own.direction, which * s_.lap_rounds + in_lap, own.first_sample + seat.slice,
                       seat.unit);
      };
      Record& kept = record(lap, item);
      if (lap >= 0 && kept.has_step)
        a_.cells[own.direction].write_results(turn_in(lap), kept.values);
      const Turn turn = turn_in(lap + 2);
      kept.has_step = turn.has_step() && seat.unit < a_.hidden;
      if (!kept.has_step) continue;
      FOOTHILL_UNROLL
      for (int i = 0; i < kShape.inputs; ++i)
        start_copy(&kept.values[i], a_.input(own.direction, turn, i));
    }
    commit_copies();
  }

  FOOTHILL_DEVICE typename All::Published advance(Record& kept, int gather_at) const {
    constexpr int kAtOnce = Columns < 32 ? 4 : 2;
    const float* partials = shared_memory<float>() + gather_at;
    typename All::Sums sums{};
    FOOTHILL_NO_UNROLL
    for (int left = s_.slices; left > 0; left -= kAtOnce) {
      FOOTHILL_UNROLL
      for (int k = 0; k < kAtOnce; ++k, partials += s_.units * kShape.sums) {
        FOOTHILL_UNROLL
        for (int i = 0; i < kShape.sums; ++i) sums[i] += k < left ? partials[i] : 0;
      }
    }
    return Cell::advance(kept, sums, state());
  }

  /// Between blocks, a value's lowest bit tells it from the one that its mailbox held two rounds
  /// ago. No fence is needed then, and a block cannot run further ahead than that.
  static FOOTHILL_DEVICE unsigned stamp(int round) { return ~round >> 1 & 1; }

  FOOTHILL_DEVICE void publish(int round, int at, const typename All::Published& values) const {
    if (s_.members == 1) {
      FOOTHILL_UNROLL
      for (int i = 0; i < kShape.published; ++i)
        shared_memory<float>()[at + i * Columns] = values[i];
      return;
    }
    std::uint32_t* const words = mailbox(round) + at;
    FOOTHILL_UNROLL
    for (int i = 0; i < kShape.published; ++i)
      post(words + i * Columns, (__float_as_uint(values[i]) & ~1U) | stamp(round));
  }

  FOOTHILL_DEVICE void collect(int round, int samples) const {
    constexpr int kAtOnce = Columns < 32 ? 4 : 2;
    const auto* const from = reinterpret_cast<const uint4*>(mailbox(round));
    const unsigned last = samples * s_.slices * (kSliceFloats / 4) - 1;
    const unsigned flip = stamp(round);
    FOOTHILL_NO_UNROLL
    for (unsigned first = afresh(thread_number()); first <= last;
         first += kAtOnce * thread_count()) {
      std::array<uint4, kAtOnce> words;
      for (unsigned stale = 1; (stale & 1) != 0;) {
        FOOTHILL_UNROLL
        for (int k = 0; k < kAtOnce; ++k) {
          const unsigned at = first + k * thread_count();
          words[k] = at <= last ? poll(from + at) : uint4{flip, flip, flip, flip};
        }
        stale = 0;
        FOOTHILL_UNROLL
        for (uint4& w : words) {
          w = {w.x ^ flip, w.y ^ flip, w.z ^ flip, w.w ^ flip};
          stale |= w.x | w.y | w.z | w.w;
        }
      }
      FOOTHILL_UNROLL
      for (int k = 0; k < kAtOnce; ++k) {
        if (const unsigned at = first + k * thread_count(); at <= last)
          shared_memory<uint4>()[at + at / (kSliceFloats / 4)] = words[k];
      }
    }
  }

  FOOTHILL_DEVICE void multiply_vectors(int slice, int samples) const {
    const float* vector = shared_memory<float>() + slice * kSlicePitch;
    float* partials = shared_memory<float>() + s_.partials + thread_number() * kShape.sums;
    FOOTHILL_NO_UNROLL
    for (int left = samples; left > 0;
         --left, vector += s_.slices * kSlicePitch, partials += s_.partials_pitch) {
      std::array<float, kGates> sums{};
      FOOTHILL_UNROLL
      for (int j = 0; j < Columns; j += 4) {
        FOOTHILL_UNROLL
        for (int gate = 0; gate < kGates; ++gate) {
          const auto values = widen(read_aligned<DType::f32, 4>(
              reinterpret_cast<const std::byte*>(vector + gate % kShape.published * Columns + j)));
          FOOTHILL_UNROLL
          for (int i = 0; i < 4; ++i)
            sums[gate] = fmaf(weights_[gate][j + i], values[i], sums[gate]);
        }
      }
      if (kShape.sums == 1) sums[0] += sums[1] + sums[2];
      FOOTHILL_UNROLL
      for (int i = 0; i < kShape.sums; ++i) partials[i] = sums[i];
    }
  }

  FOOTHILL_DEVICE void finish() const {
    const auto [slice, unit] = seat_of(afresh(thread_number()));
    if (slice < team().samples && unit < a_.hidden)
      cell().finish(team().first_sample + slice, unit, a_.hidden, state());
  }

  const All& a_;
  const GpuSplit& s_;
  std::array<std::array<float, Columns>, kGates> weights_;
};

template <class Cell, DType T, int Columns>
FOOTHILL_KERNEL(kTeamThreads, 1)
recur_on_chip(const __grid_constant__ Recurrence<Cell> a) {
  TeamMember<Cell, T, Columns>(a).run();
}

}  // namespace foothill::rnn
