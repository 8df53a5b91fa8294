#include "ops/gru/cell.h"

#include <algorithm>

namespace foothill::rnn {

Index CellForm::prepared_bytes() const {
  return round_up(bytes_of(2 * kGates * recurrent.padded_width(), DType::f32) +
                      input.packed_bytes() + recurrent.packed_bytes(),
                  cpu::kLineBytes);
}

cpu::Factor packed_weights_factor(const Sizes& sizes, Index depth) {
  return cpu::Factor::packed(sizes.dtype, depth, {sizes.hidden, kGates}, true);
}

cpu::Factor weights_factor(const Sizes& sizes, Index depth, const Stack& weights) {
  // Unpacked, each sum ends by adding the lanes of a vector, which matters less the deeper it is.
  const cpu::Factor packed = packed_weights_factor(sizes, depth);
  const Index depth_per_row = packed.left_dtype() == DType::bf16 ? 16 : 8;
  if (depth == 0 || !weights.has_dense_rows() ||
      sizes.rows >= std::max<Index>(4, depth / depth_per_row))
    return packed;
  return cpu::Factor::transposed(sizes.dtype, depth, {sizes.hidden, kGates}, weights.row_stride);
}

StateLayout::StateLayout(Index rows, Index padded_hidden, WorkspaceLayout& memory)
    : pitch_(cpu::spread_pitch(bytes_of(padded_hidden, DType::f32))),
      projections_pitch_(cpu::spread_pitch(bytes_of(kGates * padded_hidden, DType::f32))),
      states_{memory.add({rows, pitch_}), memory.add({rows, pitch_})},
      narrow_states_{memory.add({rows, pitch_}), memory.add({rows, pitch_})},
      projections_(memory.add({rows, projections_pitch_})) {}

Cell::Cell(const CellForm& form, GateKernels kernels, const Params& params, std::byte* prepared)
    : form_(form),
      kernels_(kernels),
      prepared_(prepared),
      input_weights_(form.input.is_transposed() ? params[kInputWeights].data
                                                : packed(kInputWeights)),
      hidden_weights_(form.recurrent.is_transposed() ? params[kHiddenWeights].data
                                                     : packed(kHiddenWeights)) {}

void Cell::prepare(const Params& params, Param weights, cpu::Range panels) const {
  const cpu::Range own = columns(panels);
  const Param which = weights == kInputWeights ? kInputBias : kHiddenBias;
  cpu::Matrix<const std::byte> gates = params[which];
  gates.row_stride = form_.recurrent.width() * gates.column_stride;
  cpu::transfer_padded(cpu::dense_rows(bias(which), group_bytes()).at(0, own.begin),
                       gates.at(0, own.begin), {kGates, own.size()},
                       form_.recurrent.padded_columns(panels).size());
  const cpu::Factor& factor = weights == kInputWeights ? form_.input : form_.recurrent;
  if (factor.is_transposed()) return;
  factor.pack(packed(weights), panels, params[weights].transposed(), factor.depth(),
              {0, factor.depth()});
}

cpu::Matrix<std::byte> Cell::input_rows(cpu::Rows<std::byte> memory, Index rows) const {
  const auto input = cpu::dense_rows(memory.data, memory.pitch, form_.input.left_dtype());
  if (input.dtype == DType::bf16)
    cpu::transfer(input.at(0, form_.input.depth()), {}, {rows, form_.input.depth() % 2});
  return input;
}

void Cell::project(const cpu::Matrix<std::byte>& input, cpu::Rows<std::byte> gates, Index rows,
                   cpu::Range panels, bool backwards) const {
  form_.input.multiply({cpu::Matrix<const std::byte>(input),
                        input_weights_,
                        {bias(kInputBias), 0},
                        gates,
                        rows,
                        panels,
                        backwards});
}

void Cell::start(const StateLayout& layout, std::byte* memory,
                 const cpu::Matrix<const std::byte>& hx, Index rows, cpu::Range panels) const {
  const cpu::Range own = columns(panels);
  const auto fill = [&](const cpu::Matrix<std::byte>& state) {
    cpu::transfer_padded(state.at(0, own.begin), hx.at(0, own.begin), {rows, own.size()},
                         form_.recurrent.padded_columns(panels).size());
  };
  for (const Index turn : {0, 1}) {
    fill(layout.state(memory, turn));
    if (form_.recurrent.left_dtype() == DType::bf16) fill(layout.narrow_state(memory, turn));
  }
}

void Cell::advance(const StateLayout& layout, std::byte* memory, Index turn,
                   cpu::Rows<std::byte> gates, bool saves, Index rows, cpu::Range panels) const {
  const bool narrow = form_.recurrent.left_dtype() == DType::bf16;
  const cpu::Matrix<const std::byte> previous = layout.state(memory, turn);
  const cpu::Matrix<std::byte> next = layout.state(memory, turn + 1);
  const cpu::Rows<std::byte> projections = layout.projections(memory);
  const ForwardGates step{gates, projections, previous.rows(), next.rows(), group_bytes(), saves};
  const cpu::Matrix<const std::byte> left = narrow ? layout.narrow_state(memory, turn) : previous;
  form_.recurrent.multiply(
      {left, hidden_weights_, {bias(kHiddenBias), 0}, projections, rows, panels, turn % 2 == 1},
      [&](cpu::Range some_rows, cpu::Range some_columns) {
        kernels_.forward(step, some_rows, some_columns);
      });
  if (!narrow) return;
  const cpu::Range own = columns(panels);
  cpu::transfer(layout.narrow_state(memory, turn + 1).at(0, own.begin), next.at(0, own.begin),
                {rows, own.size()});
}

}  // namespace foothill::rnn
