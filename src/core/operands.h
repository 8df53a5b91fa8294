#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "core/contract.h"
#include "foothill/plan.h"

namespace foothill {

/// Whether an output may be exactly an input.
enum class InPlace : std::uint8_t { refused, allowed };

/// The tensors of one call, with every check that concerns their memory and not their meaning.
class Operands {
 public:
  struct Named {
    std::string_view name;
    const Layout& layout;
  };

  /// Checks the layouts, whose specs have already passed `contract`.
  Operands(Contract contract, std::initializer_list<Named> inputs,
           std::initializer_list<Named> outputs, InPlace in_place = InPlace::refused);

  /// Refuses addresses that are null or misaligned, or that make an output share memory.
  void check(Plan::Inputs inputs, Plan::Outputs outputs) const;

  const Contract& contract() const { return contract_; }
  Extent extent(std::size_t operand) const;
  bool writes_nothing() const;

 private:
  struct Operand {
    Operand(const Contract& contract, const Named& tensor);

    Extent extent;
    std::uintptr_t alignment;
    std::string_view name;
    Layout layout;
  };

  [[noreturn]] void refuse_address(const Operand& operand, std::uintptr_t address) const;
  void check_apart(const Operand& output, const Operand& other, Index distance,
                   bool may_coincide) const;

  Contract contract_;
  std::vector<Operand> operands_;  // Inputs, then outputs.
  std::size_t input_count_;
  InPlace in_place_;
};

}  // namespace foothill
