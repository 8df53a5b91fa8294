#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

#include "foothill/export.h"

namespace foothill {

inline constexpr int kMaxRank = 8;

/// A length that shape inference does not know.
inline constexpr std::int64_t kUnknown = -1;

/// One number per axis, outermost first. More than kMaxRank of them is an Error.
class FOOTHILL_API Dims {
 public:
  Dims() = default;
  Dims(std::initializer_list<std::int64_t> values) : Dims(std::span(values)) {}
  explicit Dims(std::span<const std::int64_t> values) { assign(values); }

  /// A shape of which shape inference knows nothing.
  static Dims unknown_rank() {
    Dims dims;
    dims.has_rank_ = false;
    return dims;
  }

  bool has_rank() const { return has_rank_; }
  /// Zero when the rank is unknown.
  int rank() const { return rank_; }

  std::int64_t operator[](int axis) const { return begin()[axis]; }
  std::int64_t& operator[](int axis) { return begin()[axis]; }
  std::int64_t back() const { return (*this)[rank_ - 1]; }
  std::int64_t& back() { return (*this)[rank_ - 1]; }
  const std::int64_t* begin() const { return values_.data(); }
  const std::int64_t* end() const { return begin() + rank_; }
  std::int64_t* begin() { return values_.data(); }
  std::int64_t* end() { return begin() + rank_; }

  void assign(std::span<const std::int64_t> values) {
    if (values.size() > kMaxRank) refuse_rank();
    has_rank_ = true;
    int count = 0;
    for (const std::int64_t value : values) (*this)[count++] = value;
    rank_ = count;
  }

  void push_back(std::int64_t value) {
    if (rank_ == kMaxRank) refuse_rank();
    (*this)[rank_++] = value;
  }

  friend bool operator==(const Dims& a, const Dims& b) {
    return a.has_rank_ == b.has_rank_ &&
           std::ranges::equal(std::span(a.begin(), a.end()), std::span(b.begin(), b.end()));
  }

 private:
  [[noreturn]] static void refuse_rank();

  std::array<std::int64_t, kMaxRank> values_{};
  int rank_ = 0;
  bool has_rank_ = true;
};

using Shape = Dims;

/// Distances between neighbours, in elements. They may be negative, and in an input zero.
using Strides = Dims;

/// Writes the strides of a row-major tensor with no gaps.
inline void fill_dense_strides(std::span<const std::int64_t> shape,
                               std::span<std::int64_t> strides) {
  std::uint64_t stride = 1;  // May wrap: planning refuses a shape that large.
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = static_cast<std::int64_t>(stride);
    stride *= static_cast<std::uint64_t>(std::max<std::int64_t>(shape[axis], 1));
  }
}

inline Strides dense_strides(const Shape& shape) {
  Strides strides = shape;
  fill_dense_strides(shape, strides);
  return strides;
}

/// For example "[4, 7]".
FOOTHILL_API std::string to_string(const Dims& dims);

}  // namespace foothill
