#pragma once

#include <fmt/core.h>

#include <initializer_list>
#include <string>
#include <string_view>

#include "core/arithmetic.h"
#include "foothill/error.h"
#include "foothill/tensor.h"

namespace foothill {

class DTypeSet {
 public:
  constexpr DTypeSet(std::initializer_list<DType> dtypes) {
    for (const DType dtype : dtypes) members_ |= bit(dtype);
  }

  constexpr bool contains(DType dtype) const { return (members_ & bit(dtype)) != 0; }

  constexpr DTypeSet operator|(DTypeSet other) const {
    other.members_ |= members_;
    return other;
  }

  static constexpr DTypeSet whole_bytes() {
    DTypeSet set{};
    set.members_ = (2 * bit(DType::c128) - 1) & ~bit(DType::none) & ~bit(DType::i4);
    return set;
  }

  /// For example "f32, f16 or bf16".
  std::string to_string() const;

 private:
  static constexpr std::uint32_t bit(DType dtype) {
    return dtype <= DType::c128 ? 1U << static_cast<unsigned>(dtype) : 0;
  }

  std::uint32_t members_ = 0;
};

inline constexpr DTypeSet kFloats{DType::f32, DType::f16, DType::bf16};
inline constexpr DTypeSet kComplex{DType::c32, DType::c64, DType::c128};

/// For example "params[3]".
inline std::string member_name(std::string_view list, std::size_t member) {
  std::string name(list);
  name += '[';
  name += std::to_string(member);
  name += ']';
  return name;
}

/// The checks that operators share. Each one passes whatever unknown lengths could still satisfy,
/// and each message starts with the operator's name.
class FOOTHILL_API Contract {
 public:
  explicit constexpr Contract(std::string_view op) : op_(op) {}

  template <class... Args>
  [[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) const {
    raise(Error::Kind::value, format, fmt::make_format_args(args...));
  }

  template <class... Args>
  [[noreturn]] void refuse(Error::Kind kind, fmt::format_string<Args...> format,
                           Args&&... args) const {
    raise(kind, format, fmt::make_format_args(args...));
  }

  /// The tensor is present, has one of these dtypes, and its shape is well formed.
  void expect(std::string_view argument, const TensorSpec& spec, DTypeSet dtypes) const;

  /// The tensor is present and agrees with `wanted`.
  void expect(std::string_view argument, const TensorSpec& spec, const TensorSpec& wanted) const;

  void expect_dtype(std::string_view argument, DType dtype, DTypeSet dtypes) const;
  void expect_shape(std::string_view argument, const TensorSpec& spec, const Shape& wanted) const;
  void expect_min_rank(std::string_view argument, const TensorSpec& spec, int rank) const;
  void expect_multiple(std::string_view argument, const TensorSpec& spec, int axis,
                       Index factor) const;

  /// Turns `dim`, which may count from the end, into an axis of a tensor of known rank.
  int axis(Index dim, std::string_view argument, const TensorSpec& spec) const;

  /// NumPy's rule.
  Shape broadcast(std::string_view a_name, const TensorSpec& a, std::string_view b_name,
                  const TensorSpec& b) const;

 private:
  [[noreturn]] void raise(Error::Kind kind, fmt::string_view format, fmt::format_args args) const;

  std::string_view op_;
};

}  // namespace foothill
