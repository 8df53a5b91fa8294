#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "foothill/export.h"

namespace foothill {

/// A refused call. Nothing has been written when it is thrown.
class FOOTHILL_API Error : public std::invalid_argument {
 public:
  enum class Kind : std::uint8_t {
    missing,  ///< A required tensor or address was left out.
    dtype,
    value,  ///< A shape, a layout, an attribute or a steering value.
  };

  Error(Kind kind, const std::string& message) : std::invalid_argument(message), kind_(kind) {}

  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

}  // namespace foothill
