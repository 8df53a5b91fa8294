#include "cpu/port.h"

#include <algorithm>

#include "cpu/convert.h"

namespace foothill::cpu {
namespace {

constexpr Index kMaxWovenRows = 64;
constexpr Index kMinStreamedRowBytes = 512;

/// A tile in whole bytes. Its elements are runs of i4, and only the real parts of complex numbers.
struct ByteTile {
  TileSize size;
  Index width;
  Index row_stride;
  Index column_stride;

  ByteTile(const TileLayout& layout, TileSize elements)
      : size(elements),
        width(bytes_of(1, real_dtype(layout.dtype))),
        row_stride(bytes_of(layout.row_stride, layout.dtype)),
        column_stride(bytes_of(layout.column_stride, layout.dtype)) {
    if (layout.dtype == DType::i4) {
      width = layout.column_stride == 1 ? 1 : 4;
      size.columns /= 2 * width;
      column_stride = layout.column_stride * width;
    }
  }

  Index row_bytes() const { return size.columns * width; }

  /// For a transposed tile, whose columns are more streams than the hardware's prefetcher follows.
  [[gnu::always_inline]] void prefetch_below(const std::byte* first) const {
    const Index height = size.rows * row_stride;
    if (height < kLineBytes / 2) return;
    for (Index column = 0; column < size.columns; ++column) {
      for (Index down = 2 * height - 1; down >= height; down -= kLineBytes)
        prefetch_far(first, column * column_stride + down);
    }
  }
};

}  // namespace

void TileLimit::add(const TileLayout& layout, bool streamed_output) {
  const Index bytes = streamed_output ? kStreamedTileBytes : kStageBytes;
  capacity_ =
      std::min(capacity_, bytes * 8 / std::max(bits(layout.dtype), bits(layout.kernel_dtype)));
  transposed_ = transposed_ || layout.transposed();
}

TileSize TileLimit::fit(TileSize plane) const {
  if (transposed_ && plane.rows > 1) {
    // Nearly square, so that both sides use whole cache lines.
    const Index blocks = std::max(capacity_ / plane.rows / kMaxBlockLength, Index{1});
    const Index columns = std::min(plane.columns, blocks * kMaxBlockLength);
    return {std::min(plane.rows, capacity_ / columns), columns};
  }
  if (plane.columns <= capacity_)
    return {std::min(plane.rows, capacity_ / plane.columns), plane.columns};
  return {1, capacity_ / kColumnGranule * kColumnGranule};
}

bool rows_start_lines(const std::byte* first, const TileLayout& layout, const LoopNest& outer,
                      int operand) {
  Index strides = layout.row_stride;
  for (int level = 0; level < outer.depth(); ++level) strides |= outer[level].strides[operand];
  return offset_in_line(first) == 0 &&
         bytes_of(strides % kColumnGranule, layout.dtype) % kLineBytes == 0;
}

void InputPort::open(const TileLayout& layout, bool staged, TileSize largest) {
  layout_ = layout;
  staged_ = staged;
  held_ = nullptr;
  // copy_tile has shuffles of its own for strides of 2 and 4.
  if (staged && layout.column_stride > 2 && layout.column_stride != 4 && !layout.transposed() &&
      largest.rows <= kMaxWovenRows) {
    const ByteTile tile(layout, largest);
    weave_.emplace(WeavePattern{.unit = tile.width, .stride = tile.column_stride},
                   largest.rows * largest.columns);
  }
}

Lookahead InputPort::lookahead(const std::byte* source, TileSize size, Index row_length) const {
  if (!staged_) return {layout_.lookahead(row_length)};
  // The kernel reads the buffer, and at that pace asks for the memory that follows this tile.
  const Index span = bytes_of(
      size.rows == 1 ? size.columns * layout_.column_stride : size.rows * layout_.row_stride,
      layout_.dtype);
  const Index staged_bytes = bytes_of(size.rows * size.columns, layout_.kernel_dtype);
  if (layout_.transposed() || span <= 0 || span > 4 * staged_bytes) return {0, 0};
  const auto distance =
      reinterpret_cast<std::intptr_t>(source) - reinterpret_cast<std::intptr_t>(buffer_.data());
  return {distance + span, span * kLineBytes / staged_bytes};
}

Rows<const std::byte> InputPort::stage(const std::byte* source, TileSize size) {
  const Rows<const std::byte> staged{buffer_.data(), bytes_of(size.columns, layout_.kernel_dtype)};
  if (source == held_ && size == held_size_) return staged;
  held_ = source;
  held_size_ = size;
  if (layout_.dtype == layout_.kernel_dtype) {
    gather(buffer_.data(), source, size);
  } else {
    Stage gathered;
    const bool dense =
        layout_.column_stride == 1 && (size.rows == 1 || layout_.row_stride == size.columns);
    if (!dense) gather(gathered.data(), source, size);
    convert(buffer_.data(), layout_.kernel_dtype, dense ? source : gathered.data(), layout_.dtype,
            size.rows * size.columns);
  }
  return staged;
}

void InputPort::gather(std::byte* destination, const std::byte* source, TileSize size) const {
  const ByteTile tile(layout_, size);
  if (layout_.transposed()) tile.prefetch_below(source);
  if (!weave_ || !weave_->shuffles()) {
    return copy_tile({destination, tile.row_bytes(), tile.width},
                     {source, tile.row_stride, tile.column_stride}, tile.size, tile.width);
  }
  std::array<const std::byte*, kMaxWovenRows> rows;
  for (Index row = 0; row < size.rows; ++row) rows[row] = source + row * tile.row_stride;
  const std::byte* const last_row = std::max(source, rows[size.rows - 1]);
  weave_->run({.target = {{destination, tile.row_bytes()}},
               .sources = std::span(rows).first(size.rows),
               .source_end = last_row + (tile.size.columns - 1) * tile.column_stride + tile.width,
               .count = tile.size.columns});
}

void OutputPort::open(const TileLayout& layout, bool staged, bool streaming) {
  layout_ = layout;
  staged_ = staged;
  streaming_ = streaming;
}

OutputPort::~OutputPort() {
  if (!streaming_) return;
  backlog_.clear();
  writer_.flush();
  end_streaming();
}

void OutputPort::unstage(std::byte* destination, TileSize size) {
  const DType real = real_dtype(layout_.dtype);
  const std::byte* const tile = buffer_.half(in_second_half_);
  backlog_.clear();
  in_second_half_ = streaming_ && !in_second_half_;
  if (real == layout_.kernel_dtype) return scatter(destination, tile, size);
  Stage converted;
  convert(converted.data(), real, tile, layout_.kernel_dtype, size.rows * size.columns);
  scatter(destination, converted.data(), size);
  backlog_.clear();
}

void OutputPort::scatter(std::byte* destination, const std::byte* source, TileSize size) {
  const ByteTile tile(layout_, size);
  const Index row_bytes = tile.row_bytes();
  if (streaming_ && tile.column_stride == tile.width) {
    if (size.rows == 1 || tile.row_stride == row_bytes) {
      backlog_ = writer_.write(destination, source, size.rows * row_bytes);
      return;
    }
    // Streaming only part of a short row is slower than not streaming.
    if (row_bytes >= kMinStreamedRowBytes) {
      for (Index row = 0; row < size.rows; ++row) {
        writer_.write(destination + row * tile.row_stride, source + row * row_bytes, row_bytes)
            .clear();
      }
      return;
    }
  }
  if (layout_.transposed()) tile.prefetch_below(destination);
  copy_tile({destination, tile.row_stride, tile.column_stride}, {source, row_bytes, tile.width},
            tile.size, tile.width);
  if (real_dtype(layout_.dtype) != layout_.dtype) {
    zero_tile({destination + tile.width, tile.row_stride, tile.column_stride}, tile.size,
              tile.width);
  }
}

}  // namespace foothill::cpu
