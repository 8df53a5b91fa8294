#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "ascendc/where.h"
#include "foothill/export.h"

namespace foothill::kit {

/// A list of bools has a byte for each.
using Attribute = std::variant<std::int64_t, float, bool, std::string, std::vector<std::int64_t>,
                               std::vector<float>, std::vector<std::uint8_t>>;

}  // namespace foothill::kit

namespace gert {

class ContinuousVector {
 public:
  ContinuousVector(const void* data, std::size_t size) : data_(data), size_(size) {}

  std::size_t GetSize() const { return size_; }
  const void* GetData() const { return data_; }

 private:
  const void* data_;
  std::size_t size_;
};

template <class T>
class TypedContinuousVector : public ContinuousVector {
 public:
  const T* GetData() const { return static_cast<const T*>(ContinuousVector::GetData()); }
};

class FOOTHILL_API RuntimeAttrs {
 public:
  /// It borrows the values.
  explicit RuntimeAttrs(const std::vector<foothill::kit::Attribute>& values);

  std::size_t GetAttrNum() const { return slots_.size(); }

  /// As on a device, it converts nothing. It warns if the number would be garbage.
  template <class T>
  const T* GetAttrPointer(std::size_t index, FOOTHILL_WHERE) const {
    const Reading reading = std::is_same_v<T, float>
                                ? Reading::single
                                : (std::is_floating_point_v<T>
                                       ? Reading::wider
                                       : (std::is_integral_v<T> ? Reading::whole : Reading::other));
    return static_cast<const T*>(find(index, reading, where));
  }

  const std::int64_t* GetInt(std::size_t index, FOOTHILL_WHERE) const {
    return GetAttrPointer<std::int64_t>(index, where);
  }
  const float* GetFloat(std::size_t index, FOOTHILL_WHERE) const {
    return GetAttrPointer<float>(index, where);
  }
  const bool* GetBool(std::size_t index, FOOTHILL_WHERE) const {
    return GetAttrPointer<bool>(index, where);
  }
  const char* GetStr(std::size_t index, FOOTHILL_WHERE) const {
    return GetAttrPointer<char>(index, where);
  }
  const TypedContinuousVector<std::int64_t>* GetListInt(std::size_t index) const {
    return GetAttrPointer<TypedContinuousVector<std::int64_t>>(index);
  }
  const TypedContinuousVector<float>* GetListFloat(std::size_t index) const {
    return GetAttrPointer<TypedContinuousVector<float>>(index);
  }

 private:
  enum class Reading : std::uint8_t { whole, single, wider, other };

  struct Slot {
    Reading kind;
    std::uint64_t number;  ///< A bool or a float is padded with zeros.
    ContinuousVector list;
    const void* text;
  };

  const void* find(std::size_t index, Reading reading, foothill::kit::Where where) const;

  std::vector<Slot> slots_;
};

}  // namespace gert
