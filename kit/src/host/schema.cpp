#include "host/schema.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "acl/descriptors/first_phase.h"
#include "core/contract.h"
#include "host/dtypes.h"

namespace foothill::kit {
namespace {

using Definitions = std::vector<ops::OpParamDef>;
using Form = Parameter::Form;

constexpr std::size_t kMostColumns = 1024;

/// That of the chip which is most like a 910B.
ops::OpAICoreConfig config_of(const ops::OpAICoreDef& core) {
  for (const char* const soc : {"ascend910b", "ascend910_93"}) {
    if (core.configs.contains(soc)) return core.configs.at(soc);
  }
  return core.configs.empty() ? ops::OpAICoreConfig() : core.configs.begin()->second;
}

Definitions overridden(const std::deque<ops::OpParamDef>& general,
                       const std::deque<ops::OpParamDef>& special) {
  Definitions all;
  for (const ops::OpParamDef& each : general) {
    const auto found = std::ranges::find(special, each.name, &ops::OpParamDef::name);
    all.push_back(found == special.end() ? each : *found);
  }
  return all;
}

void check_name(const Contract& op, const std::string& name) {
  const auto is_letter = [](unsigned char c) {
    return c == '_' || (c < 128 && std::isalnum(c) != 0);
  };
  if (name.empty() || !std::ranges::all_of(name, is_letter) || (name[0] >= '0' && name[0] <= '9'))
    op.refuse("a parameter is named \"{}\", but its name must be an identifier", name);
}

Parameter read_parameter(const ops::OpParamDef& defined, bool is_input) {
  Form form = defined.need == ops::DYNAMIC ? Form::list : Form::tensor;
  if (is_input && form == Form::tensor && (defined.is_scalar || defined.is_read_by_host))
    form = defined.is_scalar ? Form::scalar : Form::array;
  return {defined.name, form, defined.need == ops::OPTIONAL, defined.is_read_by_host};
}

/// The length that all the lists which are columns share.
std::size_t column_count(const Contract& op, const Definitions& tensors) {
  const ops::OpParamDef* first = nullptr;
  std::size_t count = 1;
  for (const ops::OpParamDef& tensor : tensors) {
    const auto take = [&](const auto& values, std::string_view what) {
      if (values.all.empty())
        op.refuse("{} has no {}, but must have at least one", tensor.name, what);
      if (values.suit_every_column) return;
      if (first == nullptr) std::tie(first, count) = std::pair(&tensor, values.all.size());
      if (values.all.size() != count)
        op.refuse(
            "{}'s {} has {} entries, but must have {}, as {}'s first list has: each position "
            "is one legal mix",
            tensor.name, what, values.all.size(), count, first->name);
    };
    take(tensor.dtypes, "DataType");
    take(tensor.formats, "Format");
  }
  return count;
}

template <class Value>
std::vector<Value> choices_at(const ops::OpParamDef::Values<Value>& values, std::size_t position) {
  return values.suit_every_column ? values.all : std::vector{values.all[position]};
}

std::vector<Column> read_columns(const Contract& op, const Definitions& tensors) {
  std::vector<Column> all;
  for (std::size_t position = 0; position < column_count(op, tensors); ++position) {
    std::vector<Column> mixes{{}};
    for (const ops::OpParamDef& tensor : tensors) {
      std::vector<Column> longer;
      for (const ge::DataType code : choices_at(tensor.dtypes, position)) {
        for (const ge::Format format : choices_at(tensor.formats, position)) {
          for (const Column& mix : mixes)
            longer.emplace_back(mix).push_back({names_of(code).dtype, format});
        }
      }
      if (all.size() + longer.size() > kMostColumns)
        op.refuse("its types have over {} mixes, but may have no more", kMostColumns);
      mixes = std::move(longer);
    }
    std::ranges::copy_if(mixes, std::back_inserter(all),
                         [&](const Column& mix) { return !std::ranges::contains(all, mix); });
  }
  return all;
}

}  // namespace

Callbacks callbacks_of(const Registry& registry, const std::string& type) {
  Callbacks all = registry.callbacks.contains(type) ? registry.callbacks.at(type) : Callbacks();
  for (const auto define : registry.definitions) {
    const ops::OpDef::Fields defined = define();
    if (defined.type != type) continue;
    const Callbacks& own = defined.core.callbacks;
    if (own.infer_shape != nullptr) all.infer_shape = own.infer_shape;
    if (own.infer_dtype != nullptr) all.infer_dtype = own.infer_dtype;
    if (own.tiling != nullptr) all.tiling = own.tiling;
  }
  return all;
}

Schema read_schema(const Registry& registry) {
  if (registry.definitions.size() != 1)
    Contract("op_host").refuse("it has {} OP_ADD, but must have one", registry.definitions.size());
  const ops::OpDef::Fields defined = registry.definitions[0]();
  const Contract op(defined.type);
  const ops::OpAICoreConfig config = config_of(defined.core);
  Schema schema{.type = defined.type,
                .attributes = {defined.attributes.begin(), defined.attributes.end()},
                .callbacks = callbacks_of(registry, defined.type),
                .settings = config.settings};
  if (schema.callbacks.has_rivals)
    op.refuse(
        "op_host registers two tilings, or two inferences of one kind, but must register one");
  if (schema.callbacks.tiling == nullptr)
    op.refuse(
        "it has no tiling function: give IMPL_OP_OPTILING({}).Tiling(f), or AICore().SetTiling(f)",
        schema.type);

  Definitions tensors = overridden(defined.inputs, config.inputs);
  for (const ops::OpParamDef& input : tensors) schema.inputs.push_back(read_parameter(input, true));
  for (const std::int32_t input : schema.callbacks.data_inputs) {
    if (input < 0 || input >= std::ssize(schema.inputs))
      op.refuse("a data dependency names input {}, but there are only {}", input,
                schema.inputs.size());
    schema.inputs[input].is_read_by_host = true;
  }
  for (const ops::OpParamDef& output : overridden(defined.outputs, config.outputs)) {
    Parameter& added = schema.outputs.emplace_back(read_parameter(output, false));
    if (const auto twin = std::ranges::find(schema.inputs, output.name, &Parameter::name);
        twin != schema.inputs.end()) {
      added.twin = static_cast<int>(twin - schema.inputs.begin());
      twin->form = added.form = twin->form == Form::list ? Form::list : Form::tensor;
    }
    tensors.push_back(output);
  }
  if (schema.outputs.empty() || tensors.size() > aclnn::Layouts::kMaxArguments)
    op.refuse("it has {} inputs and {} outputs, but must have an output, and at most {} in all",
              schema.inputs.size(), schema.outputs.size(), aclnn::Layouts::kMaxArguments);
  for (const ops::OpParamDef& tensor : tensors) check_name(op, tensor.name);
  for (const ops::OpAttrDef& attribute : schema.attributes) check_name(op, attribute.name);
  schema.columns = read_columns(op, tensors);
  return schema;
}

}  // namespace foothill::kit
