// An operator that the kit has built from an Ascend C project.

#include <dlfcn.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <ranges>

#include "attributes.h"
#include "call.h"
#include "host/dtypes.h"
#include "host/operator.h"

namespace foothill::python {
namespace {

using kit::Parameter;
using nb::handle;

struct CustomOperator {
  explicit CustomOperator(const std::string& path) {
    void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    void* const getter = library == nullptr ? nullptr : dlsym(library, "foothill_operator");
    // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps it for each thread.
    if (getter == nullptr) throw nb::import_error(dlerror());
    loaded = reinterpret_cast<const kit::Operator* (*)()>(getter)();
  }

  const kit::Schema& schema() const { return loaded->schema(); }

  const kit::Operator* loaded;
};

nb::list describe(const std::vector<Parameter>& parameters) {
  constexpr std::array kForms{"tensor", "list", "scalar", "array"};
  nb::list all;
  for (const Parameter& each : parameters)
    all.append(nb::make_tuple(each.name, kForms.at(static_cast<std::size_t>(each.form)),
                              each.is_optional, each.twin));
  return all;
}

kit::Attribute parse_attribute(handle value, const Argument& argument,
                               const kit::Attribute& model) {
  const auto each = [&]<class Element>(std::vector<Element> list, const auto& parse_one) {
    for (const handle member : argument.members(value))
      list.push_back(static_cast<Element>(parse_one(member, argument)));
    return list;
  };
  const auto integer = [](handle one, const Argument& named) {
    return parse<std::int64_t>(one, named, "a 64-bit integer");
  };
  const auto parse_like = [&]<class T>(const T& /*model*/) -> kit::Attribute {
    if constexpr (std::is_same_v<T, std::int64_t>) return integer(value, argument);
    if constexpr (std::is_same_v<T, float>)
      return static_cast<float>(parse_number(value, argument));
    if constexpr (std::is_same_v<T, bool>) return parse_flag(value, argument);
    if constexpr (std::is_same_v<T, std::string>) return parse<T>(value, argument, "a string");
    if constexpr (std::is_same_v<T, std::vector<std::int64_t>>) return each(T(), integer);
    if constexpr (std::is_same_v<T, std::vector<float>>) return each(T(), parse_number);
    if constexpr (std::is_same_v<T, std::vector<std::uint8_t>>) return each(T(), parse_flag);
  };
  return std::visit(parse_like, model);
}

/// None unless the parameter takes plain numbers, and `object` is that.
std::optional<std::vector<long double>> parse_numbers(handle object, const Argument& argument,
                                                      Parameter::Form form) {
  const auto number = [&](handle one) -> long double {
    std::int64_t whole = 0;
    return nb::try_cast(one, whole, false) ? static_cast<long double>(whole)
                                           : parse_number(one, argument);
  };
  if (form == Parameter::Form::scalar &&
      (PyLong_Check(object.ptr()) || PyFloat_Check(object.ptr())))
    return std::vector{number(object)};
  if (form != Parameter::Form::array ||
      !(PyList_Check(object.ptr()) || PyTuple_Check(object.ptr())))
    return std::nullopt;
  std::vector<long double> numbers;
  for (const handle member : object) numbers.push_back(number(member));
  return numbers;
}

/// A list's members, or else the one object.
nb::tuple values_of(const Call& call, const Parameter& declared, handle object) {
  if (declared.form != Parameter::Form::list) return nb::make_tuple(object);
  return call.argument(declared.name).members(object);
}

/// Takes an object for each input, attribute and output. Gives one for each output.
nb::object custom(Call& call, handle self, handle inputs, handle attributes, handle outputs) {
  const kit::Operator& op = *nb::cast<const CustomOperator&>(self).loaded;
  const kit::Schema& schema = op.schema();
  call.rename(schema.type);
  kit::Arguments arguments;
  for (const auto& [i, declared] : std::views::enumerate(schema.attributes))
    arguments.attributes.push_back(
        parse_attribute(attributes[i], call.argument(declared.name), declared.value));
  for (const auto& [i, declared] : std::views::enumerate(schema.inputs)) {
    std::vector<kit::Value>& values = arguments.tensors.emplace_back();
    for (const handle object : values_of(call, declared, inputs[i])) {
      auto numbers = parse_numbers(object, call.argument(declared.name), declared.form);
      values.push_back({call.input(declared.name, numbers ? Py_None : object).view, ge::FORMAT_ND,
                        std::move(numbers)});
    }
  }

  std::vector<nb::tuple> given;
  bool is_all_given = true;
  for (const Parameter& declared : schema.outputs) {
    given.push_back(values_of(call, declared,
                              declared.twin >= 0 ? inputs[declared.twin] : outputs[given.size()]));
    arguments.tensors.emplace_back(given.back().size());
    for (const handle object : given.back())
      is_all_given = is_all_given && (declared.twin >= 0 || !object.is_none());
  }
  const std::vector<TensorSpec> inferred =
      is_all_given ? std::vector<TensorSpec>() : op.infer(arguments);
  nb::list results;
  for (std::size_t i = 0, flat = 0; i < given.size(); ++i) {
    const Parameter& declared = schema.outputs[i];
    nb::list members;
    for (const handle object : given[i]) {
      const TensorSpec spec = object.is_none() && declared.twin < 0 ? inferred[flat] : TensorSpec();
      if (!spec.shape.has_rank() || std::ranges::contains(spec.shape, kUnknown))
        call.argument(declared.name)
            .refuse(Error::Kind::value,
                    "has no shape that the project infers, so it must be given in `out`");
      const Array& array = call.output(declared.name, object, spec);
      arguments.tensors[schema.inputs.size() + i][members.size()].tensor = array.view;
      members.append(array.object);
      ++flat;
    }
    results.append(declared.form == Parameter::Form::list ? members : nb::object(members[0]));
  }
  call.run([&] { return op.plan(arguments); });
  return results;
}

}  // namespace

void bind_custom_call(nb::module_& scope, const Front& front) {
  bind(scope, front, "custom", custom);
}

void bind_custom_operator(nb::module_& scope) {
  using Self = const CustomOperator&;
  nb::class_<CustomOperator>(scope, "CustomOperator")
      .def(nb::init<const std::string&>())
      .def_static("code_of",
                  [](const std::string& dtype) {
                    return static_cast<int>(kit::names_of(dtype_named(dtype)).code);
                  })
      .def_prop_ro("type", [](Self self) { return self.schema().type; })
      .def_prop_ro("infers_shapes",
                   [](Self self) { return self.schema().callbacks.infer_shape != nullptr; })
      .def_prop_ro("inputs", [](Self self) { return describe(self.schema().inputs); })
      .def_prop_ro("outputs", [](Self self) { return describe(self.schema().outputs); })
      .def_prop_ro("attributes",
                   [](Self self) {
                     nb::list all;
                     for (const ops::OpAttrDef& each : self.schema().attributes)
                       all.append(nb::make_tuple(each.name, each.is_required && !each.has_default,
                                                 each.value));
                     return all;
                   })
      .def_prop_ro("columns", [](Self self) {
        std::vector<std::vector<std::string>> columns;
        for (const kit::Column& column : self.schema().columns) {
          std::vector<std::string>& names = columns.emplace_back();
          for (const kit::Typed& each : column)
            names.emplace_back(each.dtype == DType::i4 ? "int4" : name_of(each.dtype));
        }
        return columns;
      });
}

}  // namespace foothill::python
