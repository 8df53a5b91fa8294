#include "cpu/matmul.h"

#include <algorithm>
#include <cstring>

namespace foothill::cpu {
namespace {

// Sums restart after this many steps, so it is part of every result.
constexpr Index kBlockSteps = 512;

// The rows of the left factor that stay cached while the panels stream past. They are read slowly
// enough to come from the last level, and fewer would bring the panels from memory more often.
constexpr Index kLeftBlockBytes = Index{1536} << 10;
constexpr Index kMaxBlockRows = 256;

// The panels that a single row takes at once, and that an epilogue gets.
constexpr Index kStripPanels = 4;

template <class Byte>
Rows<Byte> offset_by(Rows<Byte> rows, Index row, Index bytes) {
  return {rows.data == nullptr ? nullptr : rows[row] + bytes, rows.pitch};
}

}  // namespace

Factor::Factor(const Microkernels& kernels, DType dtype, Index depth, Columns columns)
    : kernels_(&kernels), dtype_(dtype), depth_(depth), columns_(columns) {
  const Index fit = kLeftBlockBytes / std::max<Index>(bytes_of(depth, left_dtype()), 1);
  constexpr Index kRows = Microkernels::kMaxRows;
  block_rows_ = std::clamp(fit / kRows * kRows, 4 * kRows, kMaxBlockRows);
  group_bytes_ = bytes_of(round_up(columns.width, kernels.lanes), DType::f32);
  vectors_ = columns.groups * padded_width() / kernels.lanes;
}

Factor Factor::packed(DType dtype, Index depth, Columns columns, bool narrow_left) {
  const Microkernels* const pairs =
      narrow_left && dtype == DType::bf16 ? bf16_dot_microkernels() : nullptr;
  const Microkernels& kernels = pairs != nullptr ? *pairs : microkernels(dtype);
  Factor factor(kernels, dtype, depth, columns);
  factor.step_ = bytes_of(kPanelVectors * kernels.lanes * kernels.depth_per_step, dtype);
  factor.pitch_ = spread_pitch(ceil_div(depth, kernels.depth_per_step) * factor.step_);
  return factor;
}

Factor Factor::transposed(DType dtype, Index depth, Columns columns, Index pitch) {
  Factor factor(microkernels(dtype), dtype, depth, columns);
  factor.pitch_ = pitch;
  return factor;
}

Factor Factor::padded_rows() { return {microkernels(DType::f32), DType::f32, 0, {}}; }

Factor Factor::of_rows(TileSize size, Index pitch) const {
  Factor factor(*kernels_, dtype_, size.rows, {size.columns});
  factor.step_ = pitch;
  factor.pitch_ = bytes_of(factor.panel_width(), dtype_);
  return factor;
}

void Factor::pack(std::byte* packed, Range panels, Grid<const std::byte> source, Index count,
                  Range depths) const {
  const Index lanes = kernels_->lanes;
  const Index per_step = kernels_->depth_per_step;
  const Index element = bytes_of(1, dtype_);
  const Index lane = per_step * element;
  const Index steps = ceil_div(depths.size(), per_step);
  for (Index panel = panels.begin; panel < panels.end; ++panel) {
    std::byte* const start = packed + panel * pitch_ + depths.begin / per_step * step_;
    const Range own = columns({panel, panel + 1});
    const Index filled = own.size() < panel_width() ? 0 : count / per_step;
    std::memset(start + filled * step_, 0, (steps - filled) * step_);

    const Index run = columns_.groups == 1 ? kPanelVectors * lanes : lanes;
    for (Index group = 0; group < columns_.groups && count > 0; ++group) {
      std::byte* const to = start + group * run * lane;
      const std::byte* const from =
          source.data + (group * columns_.width + own.begin) * source.column_stride;
      // A pair that lies together moves as one element.
      const Index whole = per_step == 1 || source.row_stride == element ? count / per_step : 0;
      copy_tile({to, step_, lane}, {from, per_step * source.row_stride, source.column_stride},
                {whole, own.size()}, lane);
      for (Index row = whole * per_step; row < count; ++row) {
        copy_tile({to + row / per_step * step_ + row % per_step * element, 0, lane},
                  {from + row * source.row_stride, 0, source.column_stride}, {1, own.size()},
                  element);
      }
    }
  }
}

void Factor::multiply(const Product& product, Epilogue epilogue) const {
  const Index strips = ceil_div(product.panels.size(), kStripPanels);
  for_each_part({0, product.rows}, block_rows_, [&](Range rows) {
    for (Index strip = 0; strip < strips; ++strip) {
      const Index first =
          product.panels.begin + (product.backwards ? strips - 1 - strip : strip) * kStripPanels;
      const Range panels{first, std::min(first + kStripPanels, product.panels.end)};
      is_transposed() ? multiply_dot(product, rows, panels) : multiply_outer(product, rows, panels);
      epilogue(rows, columns(panels));
    }
  });
}

void Factor::multiply_outer(const Product& product, Range rows, Range panels) const {
  const bool paired = kernels_->depth_per_step == 2;
  const Index steps = paired ? (depth_ + 1) / 2 : depth_;
  const Index vector_bytes = bytes_of(kernels_->lanes, DType::f32);
  MicroTile tile;  // NOLINT(*-member-init): clearing it would show in a small product.
  tile.left.row_stride = product.left.row_stride;
  tile.left.column_stride = product.left.column_stride * kernels_->depth_per_step;
  tile.right_step = step_;
  tile.ahead_step = product.errand == nullptr ? step_ : product.errand->per_step;
  tile.right_pitch = pitch_;
  tile.vector_stride = columns_.groups == 1 ? vector_bytes : group_bytes_;
  tile.panel_stride = columns_.groups == 1 ? kPanelVectors * vector_bytes : vector_bytes;

  for (Index panel = panels.begin, taken = 0; panel < panels.end; panel += taken) {
    // A few rows take several panels at once, so that the multipliers have enough sums to work on.
    const Index vectors = std::min(panels.end * kPanelVectors, vectors_) - panel * kPanelVectors;
    std::size_t shape = Microkernels::kVectorCounts.size() - 1;
    const auto& widest = kernels_->outer[std::min(rows.size(), kernels_->outer_rows) - 1];
    while (widest[shape] == nullptr || Microkernels::kVectorCounts[shape] > vectors) --shape;
    taken = ceil_div(Microkernels::kVectorCounts[shape], kPanelVectors);

    for (Index step = 0; step == 0 || step < steps; step += kBlockSteps) {
      tile.depth = std::min(kBlockSteps, steps - step);
      tile.right = product.right + panel * pitch_ + step * step_;
      const bool last_block = step + kBlockSteps >= steps;
      const std::byte* const next = !last_block ? tile.right + kBlockSteps * step_
                                    : panel + 1 < product.panels.end && !product.backwards
                                        ? product.right + (panel + 1) * pitch_
                                        : tile.right;
      const Rows<const std::byte> addend = step == 0 ? product.addend : product.out;
      Index line = 0;
      for_each_row_tile(rows, kernels_->outer_rows, [&](Index row, Index height) {
        tile.left.data =
            product.left.data + row * tile.left.row_stride + step * tile.left.column_stride;
        tile.addend = offset_by(addend, row, panel * tile.panel_stride);
        tile.out = offset_by(product.out, row, panel * tile.panel_stride);
        // The first few tiles each fetch one line in every step of the next block.
        tile.ahead = line < kPanelVectors * vector_bytes ? next + line : tile.right;
        line += kLineBytes;
        if (product.errand != nullptr) tile.ahead = product.errand->take();
        kernels_->outer[height - 1][shape](tile);
      });
    }
  }
}

void Factor::multiply_dot(const Product& product, Range rows, Range panels) const {
  const Range own = columns(panels);
  MicroTile tile{};
  tile.right_pitch = pitch_;
  tile.depth = depth_;
  // The first few tiles each fetch a share of the next columns, by at most a line a step.
  const Index vector_bytes = bytes_of(kernels_->lanes, dtype_);
  const Index share =
      std::min(ceil_div(4, ceil_div(rows.size(), kernels_->dot_rows)), kLineBytes / vector_bytes);
  tile.ahead_step = rows.size() <= kernels_->dot_rows ? 0 : share * vector_bytes;
  // Few enough columns to stay in the first-level cache from one tile of rows to the next.
  const Index at_once = rows.size() <= kernels_->dot_rows ? own.size() : 4;
  for (Index group = 0; group < columns_.groups; ++group) {
    for (Index column = own.begin; column < own.end; column += at_once) {
      tile.right = product.right + (group * columns_.width + column) * pitch_;
      tile.columns = std::min(at_once, own.end - column);
      const Index place = group * group_bytes_ + bytes_of(column, DType::f32);
      Index fetched = 0;
      for_each_row_tile(rows, kernels_->dot_rows, [&](Index row, Index height) {
        tile.ahead = 4 + fetched < columns_.width - column ? tile.right + (4 + fetched) * pitch_
                                                           : tile.right;
        fetched = std::min(fetched + share, 4 - share);
        tile.left = {product.left.data + row * product.left.row_stride, product.left.row_stride, 0};
        tile.addend = offset_by(product.addend, row, place);
        tile.out = offset_by(product.out, row, place);
        kernels_->dot[height - 1](tile);
      });
    }
    // The padding is defined, as in the outer form.
    const Index written = bytes_of(round_up(own.end, 4), DType::f32);
    for (Index row = rows.begin; own.end == columns_.width && row < rows.end; ++row) {
      std::memset(product.out[row] + group * group_bytes_ + written, 0, group_bytes_ - written);
    }
  }
}

}  // namespace foothill::cpu
