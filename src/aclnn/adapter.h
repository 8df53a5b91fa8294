#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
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
};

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
};

/// The tensors of a call, in the order of its Signature.
using Layouts = std::array<Layout, acl::Executor::kMaxTensors>;

class FirstPhase {
 public:
  /// Refuses nulls first, and then descriptors that no operator could take.
  FirstPhase(std::string_view function, const Signature& signature, std::uint64_t* workspace_size,
             aclOpExecutor** executor);

  const Layouts& layouts() const { return layouts_; }
  void finish(const Plan& plan) const;

  /// Throws the core's error with a key to the names that it uses.
  [[noreturn]] void explain(const Error& error) const;

 private:
  std::string_view entry_;
  const Signature& signature_;
  std::uint64_t* workspace_size_;
  aclOpExecutor** executor_;
  Layouts layouts_;
  acl::Executor::Bindings bindings_;
};

/// `make_plan(layouts)` calls the core. `function` is the first phase's `__func__`.
template <class MakePlan>
aclnnStatus first_phase(const char* function, const Signature& signature,
                        std::uint64_t* workspace_size, aclOpExecutor** executor,
                        const MakePlan& make_plan) noexcept {
  return acl::guarded(function, [&] {
    const FirstPhase phase(function, signature, workspace_size, executor);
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
