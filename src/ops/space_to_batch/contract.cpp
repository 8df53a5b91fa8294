#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>

#include "core/loop_nest.h"
#include "foothill/space_to_batch.h"
#include "ops/space_to_batch/plan.h"

namespace foothill {
namespace {

struct Direction {
  Contract op;
  std::string_view margins;
  bool to_batch;
};

constexpr Direction kToBatch{Contract("space_to_batch"), "paddings", true};
constexpr Direction kToSpace{Contract("batch_to_space"), "crops", false};

/// Returns how many positions a block has.
Index check_blocks(const Direction& direction, const TensorSpec& x, const Blocks& blocks) {
  const Contract& op = direction.op;
  const std::size_t most = (x.shape.has_rank() ? x.shape.rank() : kMaxRank) - 1;
  if (blocks.shape.empty() || blocks.shape.size() > most) {
    op.refuse("block_shape has {} entries, but must have 1 to {} (x is {})", blocks.shape.size(),
              most, to_string(x));
  }
  if (blocks.margins.size() != 2 * blocks.shape.size()) {
    op.refuse("{} has {} entries, but must have {}: two for each of block_shape", direction.margins,
              blocks.margins.size(), 2 * blocks.shape.size());
  }
  if (std::ranges::min(blocks.margins) < 0) {
    op.refuse("{} is [{}], but each entry must be 0 or more", direction.margins,
              fmt::join(blocks.margins, ", "));
  }
  Index positions = 1;
  for (const Index block : blocks.shape) {
    positions = block < 1 ? 0 : checked_multiply(positions, block).value_or(0);
  }
  if (positions == 0) {
    op.refuse(
        "block_shape is [{}], but each entry must be 1 or more, and their product fit 63 bits",
        fmt::join(blocks.shape, ", "));
  }
  return positions;
}

Index length_or_refuse(const Contract& op, std::optional<Index> length, int axis,
                       const TensorSpec& x) {
  if (!length)
    op.refuse("the output's length on axis {} overflows, but must fit 63 bits (x is {})", axis,
              to_string(x));
  return *length;
}

Index spatial_length(const Direction& direction, const TensorSpec& x, int axis,
                     const Blocks& blocks) {
  const Contract& op = direction.op;
  const auto spatial = static_cast<std::size_t>(axis - 1);
  const Index block = blocks.shape[spatial];
  const Index margin = length_or_refuse(
      op, checked_add(blocks.margins[2 * spatial], blocks.margins[2 * spatial + 1]), axis, x);
  if (direction.to_batch) {
    const Index padded = length_or_refuse(op, checked_add(x.shape[axis], margin), axis, x);
    if (padded % block != 0) {
      op.refuse(
          "x has length {} on axis {} once padded, which must be a multiple of its block_shape "
          "entry {} (x is {})",
          padded, axis, block, to_string(x));
    }
    return padded / block;
  }
  const Index whole = length_or_refuse(op, checked_multiply(x.shape[axis], block), axis, x);
  if (margin > whole) {
    op.refuse("crops take {} from axis {}, but may take at most its length of {} (x is {})", margin,
              axis, whole, to_string(x));
  }
  return whole - margin;
}

TensorSpec infer(const Direction& direction, const TensorSpec& x, const Blocks& blocks) {
  const Contract& op = direction.op;
  op.expect("x", x, DTypeSet::whole_bytes());
  op.expect_min_rank("x", x, 2);
  const Index positions = check_blocks(direction, x, blocks);
  if (!x.shape.has_rank()) return x;

  TensorSpec out = x;
  if (x.shape[0] != kUnknown && direction.to_batch) {
    out.shape[0] = length_or_refuse(op, checked_multiply(x.shape[0], positions), 0, x);
  } else if (x.shape[0] != kUnknown) {
    op.expect_multiple("x", x, 0, positions);
    out.shape[0] /= positions;
  }
  for (int axis = 1; axis <= std::ssize(blocks.shape); ++axis) {
    if (x.shape[axis] != kUnknown) out.shape[axis] = spatial_length(direction, x, axis, blocks);
  }
  op.expect("the output", out, DTypeSet{x.dtype});
  return out;
}

std::array<BlockAxis, kMaxRank> describe_axes(const Layout& space, const Layout& batch,
                                              const Blocks& blocks) {
  const int rank = space.shape.rank();
  const auto stride = [&](const Layout& layout, int axis) {
    // The strides of an empty tensor are unchecked.
    return element_count(layout.shape) == 0
               ? 0
               : bytes_of(broadcast_stride(layout, axis, rank), layout.dtype);
  };
  std::array<BlockAxis, kMaxRank> axes;
  Index batches = space.shape[0];
  for (int i = rank - 1; i >= 0; --i) {
    BlockAxis& axis = axes[i];
    axis = {.space_length = space.shape[i],
            .batch_length = (i == 0 ? space : batch).shape[i],
            .space_stride = stride(space, i),
            .batch_stride = stride(batch, i)};
    if (i == 0 || i > std::ssize(blocks.shape)) continue;
    const auto spatial = static_cast<std::size_t>(i - 1);
    axis.block = blocks.shape[spatial];
    axis.before = blocks.margins[2 * spatial];
    axis.offset_stride = batches * stride(batch, 0);
    batches *= axis.block;
  }
  return axes;
}

/// Puts the axes in the output's memory order, and merges plain ones with each other and into the
/// unit.
void arrange_axes(SpaceBatchProblem& plan, std::span<BlockAxis> axes) {
  const auto depth = [&](const BlockAxis& axis) {
    return plan.written_length(axis) == 1 ? std::numeric_limits<Index>::max()
                                          : std::abs(plan.written_stride(axis));
  };
  for (auto next = axes.begin(); next != axes.end(); ++next) {
    std::iter_swap(next, std::ranges::max_element(next, axes.end(), {}, depth));
  }

  const auto wraps = [](const BlockAxis& outer, Index space_span, Index batch_span) {
    return outer.plain() && outer.space_stride == space_span && outer.batch_stride == batch_span;
  };
  for (BlockAxis axis : axes) {
    if (axis.plain() && axis.space_length == 1) continue;
    if (plan.rank > 0 && axis.plain() &&
        wraps(plan.axes[plan.rank - 1], axis.space_stride * axis.space_length,
              axis.batch_stride * axis.space_length)) {
      axis.batch_length = axis.space_length *= plan.axes[--plan.rank].space_length;
    }
    plan.axes[plan.rank++] = axis;
  }
  // A longer run stays an axis, so that it can be cut into tiles.
  constexpr Index kMaxUnit = cpu::kMaxZeroedWidth;
  if (plan.rank > 0 && wraps(plan.columns(), plan.unit, plan.unit) &&
      plan.unit * plan.columns().space_length <= kMaxUnit) {
    plan.unit *= plan.axes[--plan.rank].space_length;
  }
  for (; plan.rank < 2; ++plan.rank) {
    plan.axes[1] = plan.axes[0];
    plan.axes[0] = {.space_stride = plan.unit, .batch_stride = plan.unit};
  }
}

/// A tiny plane would not repay the cost of a tile, so the longest axis becomes its rows.
void choose_rows(SpaceBatchPlan& plan) {
  constexpr Index kMinPlaneBytes = 256;
  if (plan.written_length(plan.rows()) * plan.written_length(plan.columns()) * plan.unit <
      kMinPlaneBytes) {
    const auto outer = std::span(plan.axes).first(plan.rank - 1);
    const auto longest = std::ranges::max_element(
        outer, {}, [&](const BlockAxis& axis) { return plan.written_length(axis); });
    std::rotate(longest, longest + 1, outer.end());
  }
}

Plan plan(const Direction& direction, const Layout& x, const Layout& out, const Blocks& blocks) {
  direction.op.expect("out", out, infer(direction, x, blocks));
  Operands operands(direction.op, {{"x", x}}, {{"out", out}});
  const Index source_end = operands.extent(0).end;
  const auto problem = [&] {
    auto axes = direction.to_batch ? describe_axes(x, out, blocks) : describe_axes(out, x, blocks);
    SpaceBatchProblem merged{.to_batch = direction.to_batch, .axes{}, .unit = bytes_of(1, x.dtype)};
    arrange_axes(merged, std::span(axes).first(x.shape.rank()));
    return merged;
  };
  const auto for_cpu = [&] {
    const Index written = bytes_of(element_count(out.shape), out.dtype);
    const Index read = std::min(written, bytes_of(element_count(x.shape), x.dtype));
    SpaceBatchPlan plan{problem(), source_end, cpu::schedule(read + written, 0)};
    choose_rows(plan);
    return plan;
  };
  return make_plan(std::move(operands), for_cpu, [&] { return plan_blocks_cuda(problem()); });
}

}  // namespace

TensorSpec infer_space_to_batch(const TensorSpec& x, const Blocks& blocks) {
  return infer(kToBatch, x, blocks);
}

Plan plan_space_to_batch(const Layout& x, const Layout& out, const Blocks& blocks) {
  return plan(kToBatch, x, out, blocks);
}

TensorSpec infer_batch_to_space(const TensorSpec& x, const Blocks& blocks) {
  return infer(kToSpace, x, blocks);
}

Plan plan_batch_to_space(const Layout& x, const Layout& out, const Blocks& blocks) {
  return plan(kToSpace, x, out, blocks);
}

}  // namespace foothill
