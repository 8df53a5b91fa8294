#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "core/contract.h"
#include "host/operator.h"

namespace foothill::kit {

/// One tensor of a call.
struct Slot {
  std::string name;
  std::size_t parameter;
  Layout layout;                    ///< Absent if the call gave numbers, or nothing.
  TensorSpec spec;                  ///< What the project sees.
  bool is_constant;                 ///< Whether `values` are all that there is of it.
  std::vector<std::byte> values{};  ///< Dense, if the host may read them.
};

/// Arguments that have been matched to a column of their operator.
class TypedCall {
 public:
  /// Throws if no column suits them. It borrows both.
  TypedCall(const Schema& schema, const Arguments& arguments);

  std::size_t column() const { return column_; }
  const std::vector<Slot>& slots() const { return slots_; }
  std::size_t input_count() const { return input_count_; }

  /// For inference, every output is there, with rank 0. It borrows from this.
  Node node(bool for_inference) const;

  /// For example "x is f16[4, 7], y is f16[4, 7]".
  std::string describe() const;

 private:
  void choose_column();
  Slot make_slot(std::size_t parameter, std::size_t member) const;

  const Schema& schema_;
  const Arguments& arguments_;
  Contract op_;
  std::size_t column_ = 0;
  std::vector<Slot> slots_;
  std::size_t input_count_ = 0;
};

}  // namespace foothill::kit
