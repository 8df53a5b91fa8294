#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>

#include "ascendc/host/types.h"

namespace gert {

class Shape {
 public:
  static constexpr std::size_t kMaxDimNum = 25;
  static constexpr std::int64_t kInvalidDimValue = std::numeric_limits<std::int64_t>::min();

  Shape() = default;
  Shape(std::initializer_list<std::int64_t> lengths) {
    for (const std::int64_t length : lengths) AppendDim(length);
  }

  std::size_t GetDimNum() const { return rank_; }
  bool IsScalar() const { return rank_ == 0; }
  std::int64_t GetDim(std::size_t axis) const {
    return axis < kMaxDimNum ? lengths_[axis] : kInvalidDimValue;
  }

  /// kInvalidDimValue if it overflows.
  std::int64_t GetShapeSize() const {
    std::int64_t count = 1;
    for (const std::int64_t length : *this) {
      if (__builtin_mul_overflow(count, length, &count)) return kInvalidDimValue;
    }
    return count;
  }

  void SetScalar() { rank_ = 0; }
  void SetDimNum(std::size_t rank) { rank_ = std::min(rank, kMaxDimNum); }

  /// The shape grows to hold the axis.
  void SetDim(std::size_t axis, std::int64_t length) {
    (*this)[axis] = length;
    rank_ = std::max(rank_, axis + 1);
  }

  Shape& AppendDim(std::int64_t length) {
    SetDim(rank_, length);
    return *this;
  }

  const std::int64_t& operator[](std::size_t axis) const { return lengths_.at(axis); }
  std::int64_t& operator[](std::size_t axis) { return lengths_.at(axis); }
  const std::int64_t* begin() const { return lengths_.data(); }
  const std::int64_t* end() const { return begin() + rank_; }

  bool operator==(const Shape& other) const {
    // NOLINTNEXTLINE(modernize-use-ranges): projects may be C++17.
    return std::equal(begin(), end(), other.begin(), other.end());
  }
  bool operator!=(const Shape& other) const { return !(*this == other); }

 private:
  std::size_t rank_ = 0;
  std::array<std::int64_t, kMaxDimNum> lengths_{};
};

class StorageShape {
 public:
  StorageShape() = default;
  StorageShape(const Shape& origin, const Shape& storage) : origin_(origin), storage_(storage) {}

  const Shape& GetOriginShape() const { return origin_; }
  const Shape& GetStorageShape() const { return storage_; }
  const Shape& GetShape() const { return origin_; }
  Shape& MutableOriginShape() { return origin_; }
  Shape& MutableStorageShape() { return storage_; }

  bool operator==(const StorageShape& other) const {
    return origin_ == other.origin_ && storage_ == other.storage_;
  }
  bool operator!=(const StorageShape& other) const { return !(*this == other); }

 private:
  Shape origin_;
  Shape storage_;
};

class CompileTimeTensorDesc {
 public:
  CompileTimeTensorDesc(ge::DataType dtype, ge::Format format) : dtype_(dtype), format_(format) {}

  ge::DataType GetDataType() const { return dtype_; }
  void SetDataType(ge::DataType dtype) { dtype_ = dtype; }
  ge::Format GetStorageFormat() const { return format_; }
  ge::Format GetOriginFormat() const { return format_; }

 private:
  ge::DataType dtype_;
  ge::Format format_;
};

class Tensor : public CompileTimeTensorDesc {
 public:
  Tensor(const StorageShape& shape, ge::DataType dtype, ge::Format format,
         const void* data = nullptr)
      : CompileTimeTensorDesc(dtype, format), shape_(shape), data_(data) {}

  const StorageShape& GetShape() const { return shape_; }
  const Shape& GetOriginShape() const { return shape_.GetOriginShape(); }
  const Shape& GetStorageShape() const { return shape_.GetStorageShape(); }
  Shape& MutableOriginShape() { return shape_.MutableOriginShape(); }
  std::int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }

  /// Null unless the operator says that the host depends on this tensor's data.
  template <class T>
  const T* GetData() const {
    return static_cast<const T*>(data_);
  }
  const void* GetAddr() const { return data_; }

 private:
  StorageShape shape_;
  const void* data_;
};

}  // namespace gert
