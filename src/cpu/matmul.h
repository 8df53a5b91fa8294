#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "cpu/microkernel.h"
#include "cpu/parallel.h"

// Matrix products on one thread, blocked for the caches. Callers share out rows or panels, which
// changes no bit of the result.

namespace foothill::cpu {

/// The columns of a product. With three groups, a panel holds a vector of each, so that one tile
/// has all the gates of its units. Each group of a result's row is padded to whole vectors of f32.
struct Columns {
  Index width = 0;  ///< Of each group.
  Index groups = 1;
};

/// Called on each block of a result as soon as it is complete, while it is still in the cache.
class Epilogue {
 public:
  Epilogue() = default;
  template <class Function>
  Epilogue(const Function& function)
      : function_(&function), call_([](const void* erased, Range rows, Range columns) {
          (*static_cast<const Function*>(erased))(rows, columns);
        }) {}

  void operator()(Range rows, Range columns) const {
    if (call_ != nullptr) call_(function_, rows, columns);
  }

 private:
  const void* function_ = nullptr;
  void (*call_)(const void*, Range, Range) = nullptr;
};

/// Memory for a product to prefetch, in place of its own right factor. It need not all be valid.
struct Errand {
  std::uintptr_t next;
  Index per_step;  ///< Of the depth.
  Index per_tile;

  const std::byte* take() {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not leave its allocation.
    return reinterpret_cast<const std::byte*>(std::exchange(next, next + per_tile));
  }
};

/// out = left * right + addend
struct Product {
  /// Of the factor's left_dtype(). If that is bf16, each row is dense, and ends in a zero if odd.
  Grid<const std::byte> left;
  const std::byte* right;
  Rows<const std::byte> addend;  ///< Null for none. It may be `out`, or a bias with a pitch of 0.
  Rows<std::byte> out;
  Index rows;
  Range panels;
  /// Starts at the last panel. After a pass the other way, those are the ones still in the cache.
  bool backwards = false;
  Errand* errand = nullptr;  ///< Only for the outer form.
};

/// How the right factor of a product lies in memory.
class Factor {
 public:
  Factor() = default;

  /// In panels, as pack() writes them. `narrow_left` allows a left factor of bf16.
  static Factor packed(DType dtype, Index depth, Columns columns, bool narrow_left);

  /// Each column is dense, and `pitch` bytes from the last. The left factor's rows must be dense.
  static Factor transposed(DType dtype, Index depth, Columns columns, Index pitch);

  /// Rows of f32, each padded to whole vectors. It has none until of_rows() gives it a size.
  static Factor padded_rows();
  Factor of_rows(TileSize size, Index pitch) const;

  DType dtype() const { return dtype_; }
  Index lanes() const { return kernels_->lanes; }
  Index depth() const { return depth_; }
  Index width() const { return columns_.width; }

  DType left_dtype() const { return kernels_->left_dtype; }
  Index panels() const { return ceil_div(columns_.width, panel_width()); }
  Index padded_width() const { return group_bytes_ / Index{sizeof(float)}; }
  /// The part of each group that these panels hold.
  Range columns(Range panels) const { return columns_below(columns_.width, panels); }
  Range padded_columns(Range panels) const { return columns_below(padded_width(), panels); }

  /// About how many tiles a product of this many rows has, in the outer form.
  Index tiles(Index rows) const { return ceil_div(rows, kernels_->outer_rows) * panels(); }

  bool is_transposed() const { return step_ == 0; }
  Index packed_bytes() const { return is_transposed() ? 0 : panels() * pitch_; }

  /// Fills rows `depths` of some panels with the `count` rows of `source`, and then with zeros.
  void pack(std::byte* packed, Range panels, Grid<const std::byte> source, Index count,
            Range depths) const;

  void multiply(const Product& product, Epilogue epilogue = {}) const;

 private:
  Factor(const Microkernels& kernels, DType dtype, Index depth, Columns columns);

  Index panel_width() const { return kernels_->lanes * (columns_.groups == 1 ? kPanelVectors : 1); }
  Range columns_below(Index end, Range panels) const {
    return {std::min(panels.begin * panel_width(), end), std::min(panels.end * panel_width(), end)};
  }
  void multiply_outer(const Product& product, Range rows, Range panels) const;
  void multiply_dot(const Product& product, Range rows, Range panels) const;

  const Microkernels* kernels_ = nullptr;
  DType dtype_ = DType::none;
  Index depth_ = 0;
  Columns columns_;
  Index step_ = 0;   // Between steps of the depth.
  Index pitch_ = 0;  // Between panels, or between the columns of a transposed factor.
  Index block_rows_ = 0;
  Index group_bytes_ = 0;  // In a row of the result.
  Index vectors_ = 0;      // In a row of the result.
};

/// A pitch for rows of at least `bytes` that spreads them over the sets of a cache.
constexpr Index spread_pitch(Index bytes) {
  const Index lines = ceil_div(bytes, kLineBytes);
  return (lines > 4 ? lines | 1 : lines) * kLineBytes;
}

}  // namespace foothill::cpu
