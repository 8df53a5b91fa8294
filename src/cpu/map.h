#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>

#include "core/loop_nest.h"
#include "core/plan.h"
#include "cpu/machine.h"
#include "cpu/port.h"

// The driver of every element-wise operator. It owns strides, broadcasting, conversions, threads
// and streaming stores, and hands the kernel dense rows.

namespace foothill::cpu {

inline constexpr int kMaxMapInputs = 4;
inline constexpr int kMaxMapOutputs = kMaxLoopOperands - kMaxMapInputs;

struct MapTile {
  struct Input {
    Rows<const std::byte> rows;
    Lookahead ahead{};
    bool repeats = false;  ///< Each row is one block, to be used all along it.
  };

  std::array<Input, kMaxMapInputs> inputs;
  std::array<Target, kMaxMapOutputs> outputs;
  TileSize size;
  bool prefetch = false;
  bool in_place = false;
  const void* attributes = nullptr;
};

/// A formula compiled for one instruction set and one choice of dtypes. See map-inl.h.
struct MapKernel {
  void (*run)(const MapTile&) = nullptr;
  std::array<DType, kMaxLoopOperands> dtypes{};  ///< Of the inputs, then the outputs.
  Index operations = 0;                          ///< Per element.
};

/// A view of one of the call's inputs or outputs.
struct MapView {
  int slot;  ///< Its position among the call's inputs, or among its outputs.
  const Layout& layout;
  Index first_element = 0;
};

/// The loops of a map: tiles of rows and columns, within any number of outer loops.
struct MapLoops {
  struct Operand {
    int slot = 0;
    Index first_element = 0;
    TileLayout layout;
  };

  MapKernel kernel;
  std::array<Operand, kMaxLoopOperands> operands;
  int inputs = 0;
  int outputs = 0;
  LoopNest outer;
  TileSize plane;
  Schedule schedule;
};

/// The inputs broadcast to the shape that the outputs share, which must not be empty.
/// Views of tensors that were left out are skipped.
MapLoops plan_map(const MapKernel& kernel, std::initializer_list<MapView> inputs,
                  std::initializer_list<MapView> outputs);

void run_map(const MapLoops& loops, const Launch& launch, const void* attributes);

struct NoAttributes {};

/// The whole plan of an element-wise operator. Its formula is constructed from `attributes`.
template <class Attributes = NoAttributes>
struct MapPlan {
  MapLoops loops;
  Attributes attributes{};

  friend void run_cpu(const MapPlan& plan, const Launch& launch) {
    run_map(plan.loops, launch, &plan.attributes);
  }
};

}  // namespace foothill::cpu
