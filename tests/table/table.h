#pragma once

#include <fmt/core.h>

#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

#include "foothill/foothill.h"
#include "support/array.h"
#include "support/ascend.h"
#include "support/formats.h"

// One row per operator. A row buys the conformance tests and the benchmark.

namespace foothill::testing {

inline constexpr std::array kFloatDTypes{DType::f32, DType::f16, DType::bf16};

/// A call's inputs, then its outputs.
using Arrays = std::vector<Array>;
using Layouts = std::vector<Layout>;

/// Thrown at the first wrong element.
struct Mismatch : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Tolerance {
  double ulps = 0;
  double absolute = 0;
};

/// What the manual promises of an activation.
inline Tolerance activation_tolerance(DType dtype) {
  return {dtype == DType::f32 ? 4.0 : 1.0, 1e-6};
}

/// With no tolerance, the element must be `wanted` rounded to its dtype, sign of zero included.
void expect_element(const Array& output, Index i, double wanted, Tolerance tolerance = {});

/// Brings random values within `scale` of `middle`. NaNs stay, as do zeros and denormals.
void squash(const Array& array, double scale, double middle = 0);

/// A length for a reference too slow for any above `most`.
inline Index within(Index length, Index most) { return length > most ? length % most + 1 : length; }

/// One call, with its dtypes, shapes and attributes fixed.
struct Case {
  std::string label;
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;
  std::function<Plan(const Layouts&)> plan;
  /// Checks every `step`th element or set against a float64 reference.
  std::function<void(const Arrays&, Index step)> verify;
  AclnnEntry aclnn{};
  /// Sets the inputs for which random values will not do.
  std::function<void(const Arrays&, Random&)> prepare{};
  /// How many elements of the first input must be read before the first output can be written.
  Index elements_per_set = 1;
};

struct Refusal {
  Case call;
  Error::Kind kind;
  std::string message;
};

struct Operator {
  std::string name;
  /// Every dtype and mode, at about this shape. Its rank is 2 to 4.
  std::vector<Case> (*cases)(const Shape&);
  std::vector<Refusal> (*refusals)();
  bool works_in_place = false;
  /// False for one that is bound by arithmetic and not by memory, and may need a workspace.
  bool streams = true;
};

const std::vector<Operator>& operators();

/// Adds a row to operators().
struct Row {
  explicit Row(Operator op);
};

/// The same call with one tensor changed, numbering the inputs and then the outputs.
Case with_tensor(Case call, std::size_t operand, const TensorSpec& spec);

/// Random inputs and poisoned outputs. `view_of` takes the number of a tensor.
Arrays make_arrays(const Case& call, Random& random,
                   const std::function<View(std::size_t)>& view_of, Memory memory = Memory::guarded,
                   double special = 0);

inline View all_dense(std::size_t /*operand*/) { return View::dense; }

/// A case bound to its arrays, ready to be run many times through either front.
class BoundCall {
 public:
  BoundCall(const Case& call, const Arrays& arrays);

  Plan plan() const { return call_.plan(layouts_); }
  void run(const Plan& plan) const {
    send();
    plan.run(inputs_, outputs_, workspace(plan));
  }
  void run() const { run(plan()); }
  aclnnStatus run_aclnn() const {
    send();
    return call_.aclnn(descriptors_.data());
  }

  /// It starts as NaNs, and on the CPU ends at a guard page.
  std::span<std::byte> workspace(const Plan& plan) const;

 private:
  void send() const {
    for (const Array& array : on_gpu_) array.data();
  }

  const Case& call_;
  Arrays on_gpu_;
  Layouts layouts_;
  std::vector<const void*> inputs_;
  std::vector<void*> outputs_;
  std::vector<std::shared_ptr<aclTensor>> owned_;
  std::vector<aclTensor*> descriptors_;
  mutable std::shared_ptr<std::byte> workspace_;
  mutable std::size_t workspace_bytes_ = 0;
};

}  // namespace foothill::testing
