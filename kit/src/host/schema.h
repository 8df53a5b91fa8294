#pragma once

#include <map>
#include <string>
#include <vector>

#include "ascendc/host/registry.h"
#include "foothill/dtype.h"

namespace foothill::kit {

struct Parameter {
  /// How a call gives it. The last two are numbers on the host.
  enum class Form : std::uint8_t { tensor, list, scalar, array };

  std::string name;
  Form form;
  bool is_optional;
  bool is_read_by_host;
  int twin = -1;  ///< The input that an output shares its name, and so its memory, with.
};

struct Typed {
  DType dtype;
  ge::Format format;

  friend bool operator==(const Typed&, const Typed&) = default;
};

/// One legal mix of types: the inputs' and then the outputs'.
using Column = std::vector<Typed>;

/// An operator's definition for a 910B, checked.
struct Schema {
  const Parameter& tensor(std::size_t i) const {
    return i < inputs.size() ? inputs[i] : outputs[i - inputs.size()];
  }
  std::size_t tensor_count() const { return inputs.size() + outputs.size(); }

  std::string type;
  std::vector<Parameter> inputs{};
  std::vector<Parameter> outputs{};
  std::vector<ops::OpAttrDef> attributes{};
  std::vector<Column> columns{};
  Callbacks callbacks{};
  std::map<std::string, std::string> settings{};
};

/// Throws unless there is one operator, and it is well defined.
Schema read_schema(const Registry& registry);

/// The project's callbacks, from either layout.
Callbacks callbacks_of(const Registry& registry, const std::string& type);

}  // namespace foothill::kit
