#pragma once

#include <cstddef>

#include "cpu/parallel.h"
#include "cpu/rows.h"

// The element-wise part of a step. Rows are f32, in groups that are padded to whole vectors.

namespace foothill::rnn {

struct ForwardGates {
  /// Holds the input's projections. Each Kind replaces them if `saves`; otherwise h alone does.
  cpu::Rows<std::byte> gates;
  cpu::Rows<const std::byte> recurrent;  ///< The projections of `previous`.
  cpu::Rows<const std::byte> previous;
  cpu::Rows<std::byte> next;
  Index group_bytes;
  bool saves;
};

/// The groups of a row of the backward pass. Saved gates come in, and their gradients go out.
/// Thus the input's gradients lie together, and so do the state's.
enum Group : std::uint8_t { kGroupN, kGroupR, kGroupZ, kGroupHn, kGroupPrevious, kGroups };

struct BackwardGates {
  cpu::Rows<std::byte> gates;
  cpu::Rows<const std::byte> grad_output;
  cpu::Rows<std::byte> carry;  ///< The gradient of the state.
  Index group_bytes;
};

/// `columns` must start at a whole vector.
struct GateKernels {
  void (*forward)(const ForwardGates&, cpu::Range rows, cpu::Range columns);
  void (*backward)(const BackwardGates&, cpu::Range rows, cpu::Range columns);
};

GateKernels gate_kernels();

}  // namespace foothill::rnn
