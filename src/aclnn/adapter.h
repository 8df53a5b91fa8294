#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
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

/// A parameter that the entry ignores unless it `is_used`.
inline TensorArgument only_if(bool is_used, TensorArgument argument) {
  argument.is_used = is_used;
  return argument;
}

/// Any other parameter that must not be null, or that the core has its own name for.
struct OtherArgument {
  std::string_view name;
  const void* pointer;
  std::string_view core_name{};
};

struct Signature {
  std::initializer_list<TensorArgument> inputs;
  std::initializer_list<TensorArgument> outputs;
  std::initializer_list<OtherArgument> others{};
  std::int64_t iterations = 0;  ///< Of Sinkhorn, which chips limit.
  /// The tensors as the entry takes them, if the plan has another order.
  std::initializer_list<std::string_view> order{};
};

/// The tensors of a call, by the position of their parameter in its Signature.
struct Layouts {
  static constexpr std::size_t kMaxArguments = 23;

  const Layout& operator[](std::size_t argument) const { return all[starts[argument]]; }

  /// The members of some neighbouring lists.
  std::span<const Layout> lists(std::size_t first, std::size_t count = 1) const {
    return std::span(all).subspan(starts[first], starts[first + count] - starts[first]);
  }

  std::vector<Layout> all;
  std::array<std::size_t, kMaxArguments + 1> starts{};
  std::int64_t iterations = 0;
};

class FirstPhase {
 public:
  /// Refuses nulls first, and then descriptors that no operator could take.
  FirstPhase(std::string_view function, const Signature& signature, std::uint64_t* workspace_size,
             aclOpExecutor** executor);

  const Layouts& layouts() const { return layouts_; }
  void finish(const Plan& plan);

  /// Throws the core's error with a key to the names that it uses.
  [[noreturn]] void explain(const Error& error) const;

 private:
  void add(std::string_view name, const aclTensor* handle, const aclTensorList* list);

  std::string_view entry_;
  const Signature& signature_;
  std::uint64_t* workspace_size_;
  aclOpExecutor** executor_;
  Layouts layouts_;
  std::vector<acl::Binding> bindings_;
};

/// `make_plan(layouts)` calls the core. `function` is the first phase's `__func__`.
template <class MakePlan>
aclnnStatus first_phase(const char* function, const Signature& signature,
                        std::uint64_t* workspace_size, aclOpExecutor** executor,
                        const MakePlan& make_plan) noexcept {
  return acl::guarded(function, [&] {
    FirstPhase phase(function, signature, workspace_size, executor);
    try {
      phase.finish(make_plan(phase.layouts()));
    } catch (const Error& error) {
      phase.explain(error);
    }
  });
}

float to_float(const aclScalar* scalar, std::string_view argument);
std::vector<std::int64_t> to_ints(const aclIntArray* array, std::string_view argument);

}  // namespace foothill::aclnn

/// Defines the second phase of an operator.
#define FOOTHILL_SECOND_PHASE(entry)                                                  \
  aclnnStatus entry(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, \
                    aclrtStream stream) {                                             \
    return foothill::acl::launch(#entry, workspace, workspaceSize, executor, stream); \
  }
