#pragma once

#include <array>
#include <cstddef>

#include "core/launch.h"
#include "core/map_views.h"
#include "cpu/machine.h"
#include "cpu/port.h"

// The driver of every element-wise operator. It owns strides, broadcasting, conversions, threads
// and streaming stores, and hands the kernel dense rows.

namespace foothill::cpu {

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

MapLoops plan_loops(const MapKernel& kernel, const MapViews& views);

void run_map(const MapLoops& loops, const Launch& launch, const void* attributes);

/// The whole plan of an element-wise operator. Its formula is constructed from `attributes`.
template <class Attributes>
struct MapPlan {
  MapLoops loops;
  Attributes attributes{};

  friend void run_cpu(const MapPlan& plan, const Launch& launch) {
    run_map(plan.loops, launch, &plan.attributes);
  }
};

template <class Attributes = NoAttributes>
MapPlan<Attributes> plan_map(const MapKernel& kernel, const MapViews& views,
                             const Attributes& attributes = {}) {
  return {plan_loops(kernel, views), attributes};
}

}  // namespace foothill::cpu
