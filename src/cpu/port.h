#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "core/loop_nest.h"
#include "cpu/copy.h"
#include "cpu/line_writer.h"
#include "cpu/machine.h"
#include "cpu/weave.h"

// Kernels know only dense rows of their own dtype. A port shows them a tile of any tensor that way:
// in place where it can, and otherwise through a buffer that stays in the first-level cache.
// Each thread has its own ports.

namespace foothill::cpu {

/// The most that a staged tile may hold, in either dtype.
inline constexpr Index kStageBytes = 8192;

/// Tiles start at multiples of this column: whole blocks, and whole cache lines in every dtype.
inline constexpr Index kColumnGranule = 2 * kMaxBlockLength;

/// The size of output tile that keeps streaming stores flowing between a kernel's loads.
inline constexpr Index kStreamedTileBytes = 1024;

struct alignas(kLineBytes) Stage : std::array<std::byte, kStageBytes + kMaxVectorBytes> {};

/// Dense rows, `pitch` bytes apart.
template <class Byte>
struct Rows {
  Byte* data = nullptr;
  Index pitch = 0;

  Byte* operator[](Index row) const { return data + row * pitch; }
};

/// How a tensor's tiles lie in memory. Strides count elements. For i4, a column stride other than 1
/// is that of runs of eight, which stay together.
struct TileLayout {
  DType dtype = DType::none;
  DType kernel_dtype = DType::none;
  Index row_stride = 0;
  Index column_stride = 1;

  bool fits_kernel() const { return column_stride == 1 && dtype == kernel_dtype; }
  /// Dense down its columns and not along its rows.
  bool transposed() const { return row_stride == 1 && column_stride != 0 && column_stride != 1; }
};

/// The largest tile of a plane that fits some ports' buffers. Call add() for each staged port.
class TileLimit {
 public:
  explicit TileLimit(Index elements) : preferred_(elements) {}

  void add(const TileLayout& layout, bool streamed_output);
  TileSize fit(TileSize plane) const;

 private:
  Index preferred_;
  Index capacity_ = 0;  // Zero when nothing is staged.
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

  /// The result lasts until the next read.
  Rows<const std::byte> read(const std::byte* source, TileSize size) {
    return staged_ ? stage(source, size)
                   : Rows<const std::byte>{source, bytes_of(layout_.row_stride, layout_.dtype)};
  }

 private:
  Rows<const std::byte> stage(const std::byte* source, TileSize size);
  void gather(std::byte* destination, const std::byte* source, TileSize size) const;

  TileLayout layout_;
  bool staged_ = false;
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

  /// Whether the kernel itself should use streaming stores.
  bool kernel_streams() const { return streaming_ && !staged_; }

  /// Where the kernel is to write a tile. Call finish() when it has.
  Rows<std::byte> start(std::byte* destination, TileSize size) {
    return staged_ ? Rows<std::byte>{buffer_.data(), bytes_of(size.columns, layout_.kernel_dtype)}
                   : Rows<std::byte>{destination, bytes_of(layout_.row_stride, layout_.dtype)};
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
  LineWriter writer_;
  Stage buffer_;
};

}  // namespace foothill::cpu
