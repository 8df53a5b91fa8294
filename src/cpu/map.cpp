#include "cpu/map.h"

#include <algorithm>
#include <cstdlib>

#include "cpu/parallel.h"
#include "cpu/tiling.h"

namespace foothill::cpu {
namespace {

/// A tile's rows follow the loop along which a transposed operand is dense, or else the next one.
Loop take_rows(LoopNest& nest, const Loop& columns) {
  for (int level = 0; level < nest.depth(); ++level) {
    for (int i = 0; i < kMaxLoopOperands; ++i) {
      if (nest[level].strides[i] == 1 && std::abs(columns.strides[i]) > 1 &&
          nest[level].length * columns.length >= kMaxBlockLength)
        return nest.take(level);
    }
  }
  int level = nest.depth() - 1;
  // A tiny plane would not repay the cost of a tile, and a longer loop is worth some extra passes.
  if (level > 0 && nest[level].length * columns.length < kMaxBlockLength) {
    for (int outer = level - 1; outer >= 0; --outer) {
      if (nest[outer].length > nest[level].length) level = outer;
    }
  }
  return nest.take(level);
}

/// One run of a map. What is staged, and so the tile's size, depends on the outputs' alignment.
class MapRun {
 public:
  MapRun(const MapLoops& loops, const Launch& launch, const void* attributes)
      : loops_(loops), launch_(launch), attributes_(attributes) {
    const TileSize plane = loops.plane;
    // Short rows would spend most of their time on tails, so they are laid end to end. That needs
    // tiles of whole rows, and those of a transposed operand are only a block wide.
    const bool transposed =
        std::ranges::any_of(loops.operands, &TileLayout::transposed, &MapLoops::Operand::layout);
    joins_rows_ = plane.rows > 1 && plane.columns < (transposed ? 1 : 4) * kMaxBlockLength &&
                  plane.columns % kMaxBlockLength != 0;
    in_place_ = std::ranges::any_of(launch.outputs, [&](const void* output) {
      return output != nullptr && std::ranges::contains(launch.inputs, output);
    });
    // In place, the lines to be written are in the cache already.
    for (int o = 0; o < loops.outputs; ++o) {
      streams_[o] =
          loops.schedule.streaming && !in_place_ &&
          (o == 0 || !streams_collide(output(loops.inputs + o, 0), output(loops.inputs, 0)));
    }

    // Enough tiles that the threads finish together.
    const Index total = loops.outer.iterations() * plane.rows * plane.columns;
    const Index tasks = loops.schedule.tasks;
    TileLimit limit(tasks == 1 ? total : std::max(total / tasks / 4, 8 * kColumnGranule));
    Index most_rows = plane.rows;
    for (int i = 0; i < loops.inputs + loops.outputs; ++i) {
      const TileLayout& layout = loops.operands[i].layout;
      const bool streamed = i >= loops.inputs && streams_[i - loops.inputs];
      repeats_[i] = !joins_rows_ && layout.column_stride == 0;
      staged_[i] =
          layout.needs_stage(joins_rows_ ? plane.columns : 0) ||
          (streamed && (joins_rows_ || !rows_start_lines(output(i, 0), layout, loops.outer, i)));
      if (repeats_[i]) {
        most_rows = kStageBytes / bytes_of(kMaxBlockLength, DType::f64);
      } else if (staged_[i]) {
        limit.add(layout, streamed);
      }
    }
    tiling_ = {plane, limit.fit(plane)};
    tiling_.tile.rows = std::min(tiling_.tile.rows, most_rows);
  }

  void run() const {
    parallel_for(loops_.outer.iterations() * tiling_.per_plane(), loops_.schedule.tasks,
                 [this](Index begin, Index end) { run_tiles(begin, end); });
  }

 private:
  Index byte_offset(int i, Index element) const {
    const MapLoops::Operand& operand = loops_.operands[i];
    return bytes_of(operand.first_element + element, operand.layout.dtype);
  }

  const std::byte* input(int i, Index element) const {
    return launch_.input(loops_.operands[i].slot) + byte_offset(i, element);
  }

  std::byte* output(int i, Index element) const {
    return launch_.output(loops_.operands[i].slot) + byte_offset(i, element);
  }

  void run_tiles(Index begin, Index end) const {
    std::array<InputPort, kMaxMapInputs> inputs;
    std::array<OutputPort, kMaxMapOutputs> outputs;
    MapTile tile{.inputs{},
                 .outputs{},
                 .size{},
                 .prefetch = loops_.schedule.prefetch,
                 .in_place = in_place_,
                 .attributes = attributes_};
    for (int i = 0; i < loops_.inputs; ++i) {
      inputs[i].open(loops_.operands[i].layout, staged_[i], tiling_.tile);
      tile.inputs[i].repeats = repeats_[i];
    }
    for (int o = 0, i = loops_.inputs; o < loops_.outputs; ++o, ++i) {
      outputs[o].open(loops_.operands[i].layout, staged_[i], streams_[o]);
    }

    PerOperand origin{};
    const auto enter = [&](Index plane) { origin = loops_.outer.offsets(plane); };
    tiling_.walk(begin, end, enter, [&](Index row, Index column, TileSize size) {
      const auto offset = [&](int i) {
        const TileLayout& layout = loops_.operands[i].layout;
        return origin[i] + row * layout.row_stride + column * layout.column_stride;
      };
      for (int i = 0; i < loops_.inputs; ++i) {
        const std::byte* const source = input(i, offset(i));
        tile.inputs[i].rows =
            inputs[i].read(source, repeats_[i] ? TileSize{size.rows, kMaxBlockLength} : size);
        if (tile.prefetch)
          tile.inputs[i].ahead = inputs[i].lookahead(source, size, loops_.plane.columns);
      }
      std::array<std::byte*, kMaxMapOutputs> destinations{};
      for (int o = 0, i = loops_.inputs; o < loops_.outputs; ++o, ++i) {
        destinations[o] = output(i, offset(i));
        tile.outputs[o] = outputs[o].start(destinations[o], size);
      }
      tile.size = joins_rows_ ? TileSize{1, size.rows * size.columns} : size;
      loops_.kernel.run(tile);
      for (int o = 0; o < loops_.outputs; ++o) outputs[o].finish(destinations[o], size);
    });
  }

  const MapLoops& loops_;
  const Launch& launch_;
  const void* attributes_;
  bool joins_rows_;
  bool in_place_;
  std::array<bool, kMaxMapOutputs> streams_{};
  std::array<bool, kMaxLoopOperands> repeats_{};
  std::array<bool, kMaxLoopOperands> staged_{};
  Tiling tiling_;
};

}  // namespace

MapLoops plan_loops(const MapKernel& kernel, const MapViews& views) {
  MapLoops loops;
  loops.kernel = kernel;
  loops.inputs = views.inputs();
  loops.outputs = views.count() - views.inputs();
  views.push_loops(loops.outer);
  Loop columns = loops.outer.take_innermost();
  if (columns.length == 1) columns.strides.fill(1);
  const Loop rows = take_rows(loops.outer, columns);

  const Index elements = element_count(views.shape());
  Index bytes = 0;
  for (int i = 0; i < views.count(); ++i) {
    const auto& [slot, layout, first_element] = views[i];
    loops.operands[i] = {
        slot, first_element, {layout.dtype, kernel.dtypes[i], rows.strides[i], columns.strides[i]}};
    if (columns.strides[i] != 0) bytes += bytes_of(element_count(layout.shape), layout.dtype);
  }
  loops.plane = {rows.length, columns.length};
  loops.schedule = schedule(bytes, elements * kernel.operations);
  return loops;
}

void run_map(const MapLoops& loops, const Launch& launch, const void* attributes) {
  MapRun(loops, launch, attributes).run();
}

}  // namespace foothill::cpu
