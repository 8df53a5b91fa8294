#pragma once

#include <map>
#include <string>
#include <vector>

#include "ascendc/host/definition.h"
#include "ascendc/host/registration.h"

namespace foothill::kit {

struct Registry {
  std::vector<ops::OpDef::Fields (*)()> definitions;
  std::map<std::string, Callbacks> callbacks;  ///< By the operator's type.
};

FOOTHILL_PER_LIBRARY Registry& registry() {
  static Registry all;
  return all;
}

}  // namespace foothill::kit

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define OP_ADD(Op, ...)                                                  \
  FOOTHILL_ON_LOAD ::foothill::kit::registry().definitions.emplace_back( \
      []() -> ::ops::OpDef::Fields { return Op(#Op).::ops::OpDef::fields(); });
// NOLINTEND(bugprone-macro-parentheses)

#define IMPL_OP(Op) FOOTHILL_ON_LOAD ::foothill::kit::registry().callbacks[#Op]
#define IMPL_OP_INFERSHAPE(Op) FOOTHILL_ON_LOAD ::foothill::kit::registry().callbacks[#Op]
#define IMPL_OP_OPTILING(Op) FOOTHILL_ON_LOAD ::foothill::kit::registry().callbacks[#Op]
