#pragma once

#include <array>
#include <cstddef>

#include "core/workspace_layout.h"
#include "cpu/matmul.h"
#include "ops/gru/gates.h"
#include "ops/gru/problem.h"

// One slot of the forward pass, for whole sequences and for streams.

namespace foothill::rnn {

/// A slot's parameters, by Param.
using Params = std::array<cpu::Matrix<const std::byte>, 4>;

/// The form in which a slot multiplies by its two matrices.
struct CellForm {
  cpu::Factor input;
  cpu::Factor recurrent;

  /// What Cell::prepare() fills.
  Index prepared_bytes() const;
};

/// Packs a matrix of weights if `rows` are enough to pay for that, or if they lie badly.
cpu::Factor weights_factor(const Sizes& sizes, Index depth, const Stack& weights);

cpu::Factor packed_weights_factor(const Sizes& sizes, Index depth);

/// The state of some samples before and after a step, and the scratch memory of that step.
class StateLayout {
 public:
  StateLayout() = default;
  StateLayout(Index rows, Index padded_hidden, WorkspaceLayout& memory);

  /// The state that step `turn` reads.
  cpu::Matrix<std::byte> state(std::byte* memory, Index turn) const {
    return cpu::dense_rows(memory + states_[turn % 2], pitch_);
  }
  /// The same in bf16, for products that take that.
  cpu::Matrix<std::byte> narrow_state(std::byte* memory, Index turn) const {
    return cpu::dense_rows(memory + narrow_states_[turn % 2], pitch_, DType::bf16);
  }
  cpu::Rows<std::byte> projections(std::byte* memory) const {
    return {memory + projections_, projections_pitch_};
  }

 private:
  Index pitch_ = 0;
  Index projections_pitch_ = 0;
  std::array<Index, 2> states_{};
  std::array<Index, 2> narrow_states_{};
  Index projections_ = 0;
};

/// Each function works on some panels of the hidden units, so that threads can share a step.
class Cell {
 public:
  /// `prepared` is memory of the form's size. A matrix that is not packed is read in `params`.
  Cell(const CellForm& form, GateKernels kernels, const Params& params, std::byte* prepared);

  /// Takes in one matrix of weights, and its bias.
  void prepare(const Params& params, Param weights, cpu::Range panels) const;

  cpu::Range columns(cpu::Range panels) const { return form_.recurrent.columns(panels); }
  Index group_bytes() const { return bytes_of(form_.recurrent.padded_width(), DType::f32); }

  /// Rows of `memory` in the dtype that project() takes, ready to be filled.
  cpu::Matrix<std::byte> input_rows(cpu::Rows<std::byte> memory, Index rows) const;

  void project(const cpu::Matrix<std::byte>& input, cpu::Rows<std::byte> gates, Index rows,
               cpu::Range panels, bool backwards) const;

  /// Sets the state, for a step of either turn.
  void start(const StateLayout& layout, std::byte* memory, const cpu::Matrix<const std::byte>& hx,
             Index rows, cpu::Range panels) const;

  /// Takes one step from projected `gates`, and leaves there what ForwardGates says.
  void advance(const StateLayout& layout, std::byte* memory, Index turn, cpu::Rows<std::byte> gates,
               bool saves, Index rows, cpu::Range panels) const;

 private:
  std::byte* bias(Param which) const {
    return prepared_ + (which == kInputBias ? 0 : kGates * group_bytes());
  }
  std::byte* packed(Param which) const {
    return bias(kHiddenBias) + kGates * group_bytes() +
           (which == kInputWeights ? 0 : form_.input.packed_bytes());
  }

  const CellForm& form_;
  GateKernels kernels_;
  std::byte* prepared_;
  const std::byte* input_weights_;
  const std::byte* hidden_weights_;
};

}  // namespace foothill::rnn
