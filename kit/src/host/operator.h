#pragma once

#include <optional>
#include <vector>

#include "foothill/plan.h"
#include "host/schema.h"

// A project's operator, as the aclnn entry and the Python binding see it. The binding links none of
// the kit, so it can call only what is virtual or inline.

namespace foothill::kit {

struct Value {
  ConstTensor tensor;  ///< Its address is needed only if the host reads it.
  ge::Format format = ge::FORMAT_ND;
  /// In place of a tensor. They take the type of the column that suits the rest.
  std::optional<std::vector<long double>> numbers{};

  bool present() const { return tensor.present() || numbers; }
};

struct Arguments {
  /// For each input and then each output: one value, which may be absent, or a list's members. The
  /// plan's tensors are in this order too.
  std::vector<std::vector<Value>> tensors;
  std::vector<Attribute> attributes;
};

class Operator {
 public:
  Operator() = default;
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;
  virtual ~Operator() = default;

  virtual const Schema& schema() const = 0;

  /// Runs the project's inference. There is a spec for each output's value, absent ones too.
  virtual std::vector<TensorSpec> infer(const Arguments& arguments) const = 0;

  /// Runs the project's tiling. A run of the plan throws a Fault if a check fails.
  virtual Plan plan(const Arguments& arguments) const = 0;
};

}  // namespace foothill::kit
