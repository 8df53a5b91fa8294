#pragma once

#include <array>

#include "core/visit.h"
#include "ops/gru/cuda_team.cuh"

// Runs a layer's recurrence: on the chip, or a round at a time.

namespace foothill::rnn {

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
  if (grid_thread() >= cells) return;

  const Turn turn = a.turn(direction, a.number, place.quotient, static_cast<int>(place.remainder));
  float* const kept = reinterpret_cast<float*>(a.memory + a.split.states) + grid_thread();
  Record record{{}, turn.has_step()};
  typename Round<Cell>::Sums sums{};
  CellState state;
  FOOTHILL_UNROLL
  for (int i = 0; i < Cell::kShape.inputs; ++i)
    record.values[i] = turn.has_step() ? *a.input(direction, turn, i) : 0;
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
  const auto published = Cell::advance(record, sums, state);
  FOOTHILL_UNROLL
  for (int i = 0; i < Cell::kShape.published; ++i)
    write(a.published[direction], turn.sample, 0, i * a.hidden + turn.unit, published[i]);
  if (record.has_step) cell.write_results(turn, record.values);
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
         {Index{split.teams} * split.members, split.threads, split.shared_bytes, split.members > 1},
         all);
}

}  // namespace foothill::rnn
