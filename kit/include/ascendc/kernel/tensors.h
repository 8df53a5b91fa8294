#pragma once

#include <cstdint>

#include "ascendc/kernel/core.h"

namespace foothill::kit {

FOOTHILL_API void get_local(const Call& call, const Local& place, void* value, std::int64_t bytes);
FOOTHILL_API void set_local(const Call& call, const Local& place, const void* value,
                            std::int64_t bytes);
FOOTHILL_API void get_global(const Call& call, const Global& place, void* value,
                             std::int64_t bytes);
FOOTHILL_API void set_global(const Call& call, const Global& place, const void* value,
                             std::int64_t bytes);

/// The checker cannot follow a pointer, so it takes the whole buffer as written.
FOOTHILL_API std::byte* expose_local(const Call& call, const Local& place);

}  // namespace foothill::kit

namespace AscendC {

template <class T>
class GlobalTensor {
 public:
  using PrimType = T;

  void SetGlobalBuffer(T* address, std::uint64_t elements = 0) {
    place_ = {address, 0};
    size_ = elements;
  }

  GlobalTensor operator[](std::int64_t offset) const {
    GlobalTensor view = *this;
    view.place_.offset += foothill::kit::bytes_of_elements<T>(offset);
    const auto skipped = static_cast<std::uint64_t>(offset);
    view.size_ = size_ > skipped ? size_ - skipped : 0;
    return view;
  }

  T GetValue(std::int64_t index, FOOTHILL_WHERE) const {
    std::remove_cv_t<T> value;
    foothill::kit::get_global({"GetValue", where}, (*this)[index].place_, &value, sizeof value);
    return value;
  }

  void SetValue(std::int64_t index, T value, FOOTHILL_WHERE) const {
    foothill::kit::set_global({"SetValue", where}, (*this)[index].place_, &value, sizeof value);
  }

  T* GetPhyAddr(std::int64_t index = 0) const {
    return reinterpret_cast<T*>(static_cast<std::byte*>(const_cast<void*>(place_.base)) +
                                (*this)[index].place_.offset);
  }

  std::uint64_t GetSize() const { return size_; }

  const foothill::kit::Global& place() const { return place_; }

 private:
  foothill::kit::Global place_;
  std::uint64_t size_ = 0;
};

template <class T>
class LocalTensor {
 public:
  using PrimType = T;

  LocalTensor() = default;
  LocalTensor(const foothill::kit::Local& place, std::int64_t bytes)
      : place_(place), bytes_(bytes) {}

  LocalTensor operator[](std::int64_t offset) const {
    const std::int64_t skipped = foothill::kit::bytes_of_elements<T>(offset);
    return {{place_.buffer, place_.lease, place_.offset + skipped},
            bytes_ > skipped ? bytes_ - skipped : 0};
  }

  T GetValue(std::int64_t index, FOOTHILL_WHERE) const {
    T value;
    foothill::kit::get_local({"GetValue", where}, (*this)[index].place_, &value, sizeof value);
    return value;
  }

  template <class Value = T>
  void SetValue(std::int64_t index, Value value, FOOTHILL_WHERE) const {
    const auto element = static_cast<T>(value);
    foothill::kit::set_local({"SetValue", where}, (*this)[index].place_, &element, sizeof element);
  }

  template <class Other>
  LocalTensor<Other> ReinterpretCast() const {
    return {place_, bytes_};
  }

  std::uint32_t GetSize() const {
    return static_cast<std::uint32_t>(8 * bytes_ / foothill::bits(foothill::kit::dtype_of<T>()));
  }
  void SetSize(std::uint32_t elements) { bytes_ = foothill::kit::bytes_of_elements<T>(elements); }

  T* GetPhyAddr(std::int64_t index = 0, FOOTHILL_WHERE) const {
    return reinterpret_cast<T*>(
        foothill::kit::expose_local({"GetPhyAddr", where}, (*this)[index].place_));
  }

  const foothill::kit::Local& place() const { return place_; }
  foothill::kit::Operand operand() const { return {place_, foothill::kit::dtype_of<T>()}; }

 private:
  foothill::kit::Local place_;
  std::int64_t bytes_ = 0;
};

}  // namespace AscendC
