#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/contract.h"
#include "core/gpu.h"
#include "core/integers.h"
#include "cpu/convert.h"
#include "foothill/gru.h"

namespace foothill::rnn {

inline constexpr Contract kForward("gru");
inline constexpr Contract kBackward("gru_backward");

enum Param : std::uint8_t { kInputWeights, kHiddenWeights, kInputBias, kHiddenBias };

/// The order of `saved`. The first three are also the order of the gates in every parameter.
enum Kind : std::uint8_t { kR, kZ, kN, kHn, kH };

inline constexpr Index kGates = 3;

/// During shape inference any length may be kUnknown.
struct Sizes {
  DType dtype = DType::none;
  Index input = 0;
  Index hidden = 0;
  Index layers = 0;
  Index directions = 0;
  bool bias = false;

  bool packed = false;
  Index steps = 0;
  Index batch = 0;
  Index rows = 0;  ///< Of all steps together.

  Index slots() const { return layers * directions; }
  Index params_per_slot() const { return bias ? 4 : 2; }
  Index params() const { return slots() * params_per_slot(); }
  Index param(Index slot, Param which) const { return slot * params_per_slot() + which; }
  Index saved(Index slot, Kind kind) const { return kind * slots() + slot; }
  Index input_of(Index layer) const { return layer == 0 ? input : directions * hidden; }
  Index widest_input() const { return std::max(input, input_of(layers - 1)); }
};

/// Checks the parameters of a GRU that has no input yet.
Sizes check_params(const Contract& op, std::span<const ConstTensor> params,
                   const GruOptions& options);

/// Refuses counts that do not describe packed input of these sizes.
void check_batch_sizes(const Contract& op, const Sizes& sizes, const Integers& counts,
                       const std::byte* data);

/// A tensor as a stack of matrices, with strides in bytes. It lacks only its address.
struct Stack {
  Index matrix_stride = 0;
  Index row_stride = 0;
  Index column_stride = 0;
  DType dtype = DType::f32;

  /// In a tensor of rank 2, matrix i starts at row i: that is how packed steps lie.
  static Stack of(const Layout& layout, bool batch_first = false);

  bool has_dense_rows() const { return column_stride == bytes_of(1, dtype); }
};

template <class Byte>
struct Matrices : Stack {
  Byte* data = nullptr;  ///< Null for a tensor that is left out.

  cpu::Matrix<Byte> operator[](Index i) const {
    return {{data == nullptr ? nullptr : data + i * matrix_stride, row_stride, column_stride},
            dtype};
  }
  Matrices from_column(Index column) const { return {*this, (*this)[0].at(0, column).data}; }
};

/// What both directions of the operator know at planning time.
struct Problem {
  Sizes sizes;
  Integers batch_sizes;
  std::vector<Stack> inputs;
  std::vector<Stack> outputs;

  /// Where each tensor or list starts among the inputs, which begin alike in both directions.
  /// The last is batch_sizes.
  static constexpr Index kX = 0;
  static constexpr Index kParams = 1;
  Index hx() const { return kParams + sizes.params(); }
};

struct ForwardProblem : Problem {
  static constexpr Index kOutput = 0;
  static constexpr Index kHy = 1;
  static constexpr Index kSaved = 2;

  bool saves() const { return std::ssize(outputs) > kSaved; }
};

struct BackwardProblem : Problem {
  Index grad_output() const { return hx() + 1; }
  Index grad_hy() const { return hx() + 2; }
  Index saved(Index slot, Kind kind) const { return hx() + 3 + sizes.saved(slot, kind); }

  static constexpr Index kGradX = 0;
  static constexpr Index kGradHx = 1;
  static constexpr Index kGradParams = 2;
};

cuda::Job plan_forward_cuda(Problem problem);
cuda::Job plan_backward_cuda(Problem problem);

/// A sequence in the workspace, with rows `pitch` bytes apart.
inline Stack sequence_stack(const Sizes& sizes, Index pitch, DType dtype = DType::f32) {
  return {sizes.packed ? pitch : sizes.batch * pitch, pitch, bytes_of(1, dtype), dtype};
}

}  // namespace foothill::rnn
