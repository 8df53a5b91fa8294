#pragma once

#include <cstdint>

#include "ascendc/kernel/core.h"

namespace AscendC {

/// The members of a DYNAMIC parameter. At its address lie their number and then their addresses.
class ListTensorDesc {
 public:
  ListTensorDesc() = default;
  explicit ListTensorDesc(const void* list) { Init(list); }

  void Init(const void* list) { words_ = static_cast<const std::uint64_t*>(list); }
  std::uint32_t GetSize() const {
    return words_ == nullptr ? 0 : static_cast<std::uint32_t>(*words_);
  }

  template <class T>
  T* GetDataPtr(std::uint32_t member, FOOTHILL_WHERE) const {
    if (member >= GetSize())
      foothill::kit::fail({"GetDataPtr", where}, "the index is past the end of the list");
    return __builtin_bit_cast(T*, words_[1 + member]);
  }

 private:
  const std::uint64_t* words_ = nullptr;
};

}  // namespace AscendC
