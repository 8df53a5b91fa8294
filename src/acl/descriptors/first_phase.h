#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "acl/descriptors/executor.h"
#include "foothill/error.h"
#include "foothill/tensor.h"

// What the first phase of every operator does: descriptors in, an executor out.

namespace foothill::aclnn {

enum class Need : std::uint8_t { required, optional };

/// A tensor parameter. A default one stands for a tensor of the plan that the entry lacks.
struct TensorArgument {
  std::string_view name{};
  const aclTensor* handle = nullptr;
  std::string_view core_name{};  ///< What the core's messages call it.
  Need need = Need::required;
  std::optional<const aclTensorList*> list{};  ///< In place of `handle`, for a list.
  bool is_used = true;                         ///< Otherwise its descriptor is not even read.
};

inline TensorArgument list_argument(std::string_view name, const aclTensorList* list,
                                    std::string_view core_name = {}) {
  return {.name = name, .core_name = core_name, .list = list};
}

/// Any other parameter that must not be null, or that the core has its own name for.
struct OtherArgument {
  std::string_view name;
  const void* pointer;
  std::string_view core_name{};
};

struct Parameters {
  std::span<const TensorArgument> inputs;
  std::span<const TensorArgument> outputs;
  std::span<const OtherArgument> others{};
  /// The tensors as the entry takes them, if the plan has another order.
  std::span<const std::string_view> order{};
};

/// The tensors of a call, by the position of their parameter.
struct Layouts {
  static constexpr std::size_t kMaxArguments = 23;

  const Layout& operator[](std::size_t argument) const { return all[starts[argument]]; }

  /// The members of some neighbouring lists.
  std::span<const Layout> lists(std::size_t first, std::size_t count = 1) const {
    return std::span(all).subspan(starts[first], starts[first + count] - starts[first]);
  }

  std::vector<Layout> all;
  std::array<std::size_t, kMaxArguments + 1> starts{};
};

class FOOTHILL_API FirstPhase {
 public:
  /// Refuses nulls first, and then descriptors that no operator could take. `entry` names the
  /// second phase. It and the parameters' names must last for ever.
  FirstPhase(std::string_view entry, const Parameters& parameters, std::uint64_t* workspace_size,
             aclOpExecutor** executor);

  const Layouts& layouts() const { return layouts_; }
  const acl::Binding& binding(std::size_t tensor) const { return bindings_[tensor]; }
  void finish(const Plan& plan);

  /// Throws the core's error with a key to the names that it uses.
  [[noreturn]] void explain(const Error& error) const;

 private:
  void add(std::string_view name, const aclTensor* handle, const aclTensorList* list);

  std::string_view entry_;
  Parameters parameters_;
  std::uint64_t* workspace_size_;
  aclOpExecutor** executor_;
  Layouts layouts_;
  std::vector<acl::Binding> bindings_;
};

/// These take the Lock. A scalar of any real dtype is exact in a long double.
FOOTHILL_API long double to_number(const aclScalar* scalar, std::string_view argument);
FOOTHILL_API std::vector<std::int64_t> to_ints(const aclIntArray* array, std::string_view argument);

}  // namespace foothill::aclnn
