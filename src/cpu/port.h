#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "core/loop_nest.h"
#include "cpu/copy.h"
#include "cpu/rows.h"
#include "cpu/weave.h"

// Kernels know only dense rows of their own dtype. A port shows them a tile of any tensor that way:
// in place where it can, and otherwise through a buffer that stays in the first-level cache.
// Each thread has its own ports.

namespace foothill::cpu {

/// The most that a staged tile may hold, in either dtype.
inline constexpr Index kStageBytes = 8192;

/// Tiles start at multiples of this column: whole blocks, and whole cache lines in every dtype.
inline constexpr Index kColumnGranule = 2 * kMaxBlockLength;

struct alignas(kLineBytes) Stage : std::array<std::byte, kStageBytes + 2 * kMaxVectorBytes> {
  /// Like the whole, each has room for a vector's overrun.
  std::byte* half(bool second) { return data() + (second ? size() / 2 : 0); }
};

/// A streamed output's tiles take the halves of its stage in turn: one fills while the other
/// empties.
inline constexpr Index kStreamedTileBytes = kStageBytes / 2;

/// How a tensor's tiles lie in memory. Strides count elements. For i4, a column stride other than 1
/// is that of runs of eight, which stay together.
struct TileLayout {
  DType dtype = DType::none;
  DType kernel_dtype = DType::none;
  Index row_stride = 0;
  Index column_stride = 1;

  bool fits_kernel() const { return column_stride == 1 && dtype == kernel_dtype; }
  /// If `joined_columns` is not 0, the kernel takes rows of that length as one.
  bool needs_stage(Index joined_columns) const {
    return !fits_kernel() || (joined_columns != 0 && row_stride != joined_columns);
  }
  /// For a walk along rows of this length, if they are dense.
  Index lookahead(Index columns) const {
    return cpu::lookahead(bytes_of(columns, dtype), bytes_of(row_stride, dtype));
  }
  /// Dense down its columns and not along its rows.
  bool transposed() const { return row_stride == 1 && column_stride != 0 && column_stride != 1; }
};

/// The largest tile of a plane that fits some ports' buffers. Call add() for each staged port.
class TileLimit {
 public:
  explicit TileLimit(Index elements) : capacity_(elements) {}

  void add(const TileLayout& layout, bool streamed_output);
  TileSize fit(TileSize plane) const;

 private:
  Index capacity_;
  bool transposed_ = false;
};

/// Whether every row of a tensor starts a cache line. `operand` is its number in `outer`.
bool rows_start_lines(const std::byte* first, const TileLayout& layout, const LoopNest& outer,
                      int operand);

class InputPort {
 public:
  InputPort() {}  // NOLINT(modernize-use-equals-default): that would let `{}` zero the buffer.

  /// A staged port gives rows with no gaps between them. `largest` is the largest tile to be read.
  void open(const TileLayout& layout, bool staged, TileSize largest);

  /// What a kernel should prefetch while it reads that tile of rows that are `row_length` long.
  Lookahead lookahead(const std::byte* source, TileSize size, Index row_length) const;

  /// The result lasts until the next read. A tile that is read twice in a row is staged once.
  Rows<const std::byte> read(const std::byte* source, TileSize size) {
    return staged_ ? stage(source, size)
                   : Rows<const std::byte>{source, bytes_of(layout_.row_stride, layout_.dtype)};
  }

 private:
  Rows<const std::byte> stage(const std::byte* source, TileSize size);
  void gather(std::byte* destination, const std::byte* source, TileSize size) const;

  TileLayout layout_;
  bool staged_ = false;
  const std::byte* held_ = nullptr;  // The tile that is in the buffer.
  TileSize held_size_;
  std::optional<Weave> weave_;
  Stage buffer_;
};

class OutputPort {
 public:
  OutputPort() {}  // NOLINT(modernize-use-equals-default): that would let `{}` zero the buffer.
  OutputPort(const OutputPort&) = delete;
  OutputPort& operator=(const OutputPort&) = delete;
  ~OutputPort();

  /// To stream without being staged, every row of every tile must start a cache line.
  void open(const TileLayout& layout, bool staged, bool streaming);

  /// Call finish() when the kernel has written the tile.
  Target start(std::byte* destination, TileSize size) {
    if (!staged_) return {{destination, bytes_of(layout_.row_stride, layout_.dtype)}, streaming_};
    return {{buffer_.half(in_second_half_), bytes_of(size.columns, layout_.kernel_dtype)},
            false,
            streaming_ ? &backlog_ : nullptr};
  }

  void finish(std::byte* destination, TileSize size) {
    if (staged_) unstage(destination, size);
  }

 private:
  void unstage(std::byte* destination, TileSize size);
  void scatter(std::byte* destination, const std::byte* source, TileSize size);

  TileLayout layout_;
  bool staged_ = false;
  bool streaming_ = false;
  bool in_second_half_ = false;
  Backlog backlog_;
  LineWriter writer_;
  Stage buffer_;
};

}  // namespace foothill::cpu
