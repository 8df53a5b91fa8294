#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "ascendc/host/callbacks.h"

// An operator's definition. The setters are Ascend C's, and the public fields are for the kit.

namespace foothill::kit {

/// The member with a name, which is added if it is new. References to the others stay valid.
template <class Member>
Member& named(std::deque<Member>& members, const char* name) {
  for (Member& member : members) {
    if (member.name == name) return member;
  }
  members.emplace_back().name = name;
  return members.back();
}

}  // namespace foothill::kit

namespace ops {

enum Option : std::uint8_t { IGNORE, OPTIONAL, REQUIRED, DYNAMIC };

struct OpParamDef {
  OpParamDef& ParamType(Option option) {
    need = option;
    return *this;
  }
  OpParamDef& DataType(std::vector<ge::DataType> column) {
    dtypes = {std::move(column), false};
    return *this;
  }
  OpParamDef& DataTypeList(std::vector<ge::DataType> choices) {
    dtypes = {std::move(choices), true};
    return *this;
  }
  OpParamDef& Format(std::vector<ge::Format> column) {
    formats = {std::move(column), false};
    return *this;
  }
  OpParamDef& FormatList(std::vector<ge::Format> choices) {
    formats = {std::move(choices), true};
    return *this;
  }
  OpParamDef& ValueDepend(Option option) {
    is_read_by_host = option != IGNORE;
    return *this;
  }
  OpParamDef& Scalar() {
    is_scalar = true;
    return *this;
  }

  // Shapes are always known here, and any tensor may be strided.
  OpParamDef& UnknownShapeFormat(const std::vector<ge::Format>& /*column*/) { return *this; }
  OpParamDef& AutoContiguous() { return *this; }

  template <class Value>
  struct Values {
    std::vector<Value> all;
    bool suit_every_column = false;
  };

  std::string name;
  Option need = REQUIRED;
  Values<ge::DataType> dtypes;
  Values<ge::Format> formats{{ge::FORMAT_ND}, true};
  bool is_read_by_host = false;
  bool is_scalar = false;
};

struct OpAttrDef {
  OpAttrDef& AttrType(Option option) {
    is_required = option == REQUIRED;
    return *this;
  }

  OpAttrDef& Int() { return holds<std::int64_t>(); }
  OpAttrDef& Float() { return holds<float>(); }
  OpAttrDef& Bool() { return holds<bool>(); }
  OpAttrDef& String() { return holds<std::string>(); }
  OpAttrDef& ListInt() { return holds<std::vector<std::int64_t>>(); }
  OpAttrDef& ListFloat() { return holds<std::vector<float>>(); }
  OpAttrDef& ListBool() { return holds<std::vector<std::uint8_t>>(); }

  OpAttrDef& Int(std::int64_t given) { return defaults_to(given); }
  OpAttrDef& Float(float given) { return defaults_to(given); }
  OpAttrDef& Bool(bool given) { return defaults_to(given); }
  OpAttrDef& String(const char* given) { return defaults_to(std::string(given)); }
  OpAttrDef& ListInt(std::vector<std::int64_t> given) { return defaults_to(std::move(given)); }
  OpAttrDef& ListFloat(std::vector<float> given) { return defaults_to(std::move(given)); }
  OpAttrDef& ListBool(const std::vector<bool>& given) {
    return defaults_to(std::vector<std::uint8_t>(given.begin(), given.end()));
  }

  std::string name;
  bool is_required = true;
  bool has_default = false;
  foothill::kit::Attribute value;

 private:
  template <class Value>
  OpAttrDef& holds() {
    value.emplace<Value>();
    return *this;
  }

  template <class Value>
  OpAttrDef& defaults_to(Value given) {
    value.emplace<Value>(std::move(given));
    has_default = true;
    return *this;
  }
};

struct OpAICoreConfig {
  OpAICoreConfig() = default;
  explicit OpAICoreConfig(const char* /*soc*/) {}

  /// These replace the operator's own tensors of the same name.
  OpParamDef& Input(const char* name) { return foothill::kit::named(inputs, name); }
  OpParamDef& Output(const char* name) { return foothill::kit::named(outputs, name); }

  OpAICoreConfig& ExtendCfgInfo(const char* key, const char* value) {
    settings[key] = value;
    return *this;
  }

  // They concern only graph mode.
  OpAICoreConfig& DynamicCompileStaticFlag(bool /*flag*/) { return *this; }
  OpAICoreConfig& DynamicFormatFlag(bool /*flag*/) { return *this; }
  OpAICoreConfig& DynamicRankSupportFlag(bool /*flag*/) { return *this; }
  OpAICoreConfig& DynamicShapeSupportFlag(bool /*flag*/) { return *this; }
  OpAICoreConfig& NeedCheckSupportFlag(bool /*flag*/) { return *this; }
  OpAICoreConfig& PrecisionReduceFlag(bool /*flag*/) { return *this; }

  std::deque<OpParamDef> inputs;
  std::deque<OpParamDef> outputs;
  std::map<std::string, std::string> settings;
};

struct OpAICoreDef {
  OpAICoreDef& SetTiling(foothill::kit::Callbacks::Function<gert::TilingContext> function) {
    callbacks.Tiling(function);
    return *this;
  }

  OpAICoreDef& AddConfig(const char* soc, const OpAICoreConfig& config = {}) {
    configs[soc] = config;
    return *this;
  }

  foothill::kit::Callbacks callbacks;
  std::map<std::string, OpAICoreConfig> configs;
};

class OpDef {
 public:
  explicit OpDef(const char* type) : fields_{type} {}

  OpParamDef& Input(const char* name) { return foothill::kit::named(fields_.inputs, name); }
  OpParamDef& Output(const char* name) { return foothill::kit::named(fields_.outputs, name); }
  OpAttrDef& Attr(const char* name) { return foothill::kit::named(fields_.attributes, name); }
  OpAICoreDef& AICore() { return fields_.core; }

  OpDef& SetInferShape(foothill::kit::Callbacks::Function<gert::InferShapeContext> function) {
    fields_.core.callbacks.InferShape(function);
    return *this;
  }
  OpDef& SetInferDataType(foothill::kit::Callbacks::Function<gert::InferDataTypeContext> function) {
    fields_.core.callbacks.InferDataType(function);
    return *this;
  }

  struct Fields {
    std::string type;
    std::deque<OpParamDef> inputs{};
    std::deque<OpParamDef> outputs{};
    std::deque<OpAttrDef> attributes{};
    OpAICoreDef core{};
  };

  const Fields& fields() const { return fields_; }

 private:
  Fields fields_;
};

}  // namespace ops
