#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/contract.h"
#include "foothill/plan.h"

namespace foothill {

/// Whether an output may be exactly an input.
enum class InPlace : std::uint8_t { refused, allowed };

/// The tensors of one call, with every check that concerns their memory and not their meaning.
class FOOTHILL_API Operands {
 public:
  struct Named {
    std::string_view name;
    const Layout& layout;
    int member = -1;               ///< Its position, if `name` is a list.
    bool may_stay_on_cpu = false;  ///< Only the host reads it, wherever the others are.
  };
  using List = std::span<const Named>;

  /// Checks the layouts, whose specs have already passed `contract`.
  Operands(Contract contract, std::initializer_list<Named> inputs,
           std::initializer_list<Named> outputs, InPlace in_place = InPlace::refused)
      : Operands(contract, List(inputs), List(outputs), in_place) {}
  Operands(Contract contract, List inputs, List outputs, InPlace in_place = InPlace::refused);

  /// Refuses addresses that are null or misaligned, or that make an output share memory.
  void check(Plan::Inputs inputs, Plan::Outputs outputs) const;

  /// Refuses a workspace that is too short, or lies within the span of a tensor.
  void check_workspace(Plan::Inputs inputs, Plan::Outputs outputs, std::span<std::byte> workspace,
                       std::size_t needed) const;

  /// Refuses addresses that the current GPU cannot reach. `workspace` may be null.
  void check_reachable(Plan::Inputs inputs, Plan::Outputs outputs, const void* workspace) const;

  Device device() const { return device_; }
  const Contract& contract() const { return contract_; }
  Extent extent(std::size_t operand) const;
  bool writes_nothing() const;

 private:
  struct Operand {
    Operand(const Contract& contract, const Named& tensor);

    Extent extent;
    std::uintptr_t alignment;
    std::string name;
    Layout layout;
  };

  void check_apart(const Operand& output, const Operand& other, Index distance,
                   bool may_coincide) const;

  Contract contract_;
  std::vector<Operand> operands_;  // Inputs, then outputs.
  std::size_t input_count_;
  InPlace in_place_;
  Device device_;
};

/// The checks of Operands that concern one CPU tensor alone. It allocates nothing unless it
/// refuses.
FOOTHILL_API void check_tensor(const Contract& op, std::string_view name, const ConstTensor& tensor,
                               bool is_output);

}  // namespace foothill
