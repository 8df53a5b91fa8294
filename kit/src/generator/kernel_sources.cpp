#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "core/arithmetic.h"
#include "generator/sources.h"
#include "host/dtypes.h"
#include "host/tiling_keys.h"

namespace foothill::kit {
namespace {

using Kind = KeyParameter::Kind;

/// The entry's file loses its `extern "C"`, since a kernel may have the name of a C function.
std::string with_cpp_linkage(std::string source) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  constexpr std::string_view kLinkage = "extern \"C\"";
  if (source.starts_with(kByteOrderMark)) source.erase(0, kByteOrderMark.size());
  for (std::size_t at = 0; (at = source.find(kLinkage, at)) != std::string::npos; ++at) {
    if (source.find("__global__", at) < source.find_first_of("{(", at))
      source.replace(at, kLinkage.size(), kLinkage.size(), ' ');
  }
  return source;
}

/// Empty unless the file names one type. A helper may read it before the entry registers it.
std::string_view registered_tiling_type(std::string_view source) {
  constexpr std::string_view kCall = "REGISTER_TILING_DEFAULT(";
  const std::size_t at = source.find(kCall);
  if (at == std::string_view::npos || at != source.rfind(kCall)) return "";
  const std::string_view line = source.substr(0, at).substr(source.rfind('\n', at) + 1);
  if (line.find_first_not_of(" \t") != std::string_view::npos) return "";  // It may be a comment.
  source.remove_prefix(at + kCall.size());
  return source.substr(0, source.find_first_of(")\n"));
}

using Values = std::vector<std::uint64_t>;

std::string template_arguments(const KeyTemplate& keys, const Values& values) {
  std::vector<std::string> arguments;
  for (const KeyParameter& parameter : keys.parameters) {
    const std::uint64_t value = values[arguments.size()];
    arguments.push_back(parameter.kind == Kind::type ? std::string(names_of(value).kernel_type)
                                                     : std::to_string(value));
  }
  return fmt::format("<{}>", fmt::join(arguments, ", "));
}

/// False if a type belongs to a tensor whose elements have another width in this column.
bool suits(const Schema& schema, const Column& column, const KeyTemplate& keys,
           const Values& values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    const KeyParameter& parameter = keys.parameters[i];
    const Index tensor =
        parameter.output >= 0 ? std::ssize(schema.inputs) + parameter.output : parameter.input;
    if (tensor >= 0 && tensor < std::ssize(column) &&
        bits(column[tensor].dtype) != bits(names_of(values[i]).dtype))
      return false;
  }
  return true;
}

}  // namespace

std::string kernel_structs(const Schema& schema, const TilingStructs& tiling) {
  if (tiling.all.empty()) return "";
  std::string text = "#include <stdint.h>\n";
  for (const TilingStruct& each : tiling.all) {
    text += fmt::format("struct alignas(8) {} {{\n", each.name);
    for (const auto& [type, name, count] : each.fields)
      text += fmt::format("  {} {}{};\n", type, name, count == 0 ? "" : fmt::format("[{}]", count));
    text += "};\n";
  }
  const auto registered = tiling.by_operator.find(schema.type);
  return text + fmt::format("using FoothillTilingData = {};\n",
                            registered == tiling.by_operator.end() ? tiling.all.back().name
                                                                   : registered->second);
}

std::string kernel_macros(const Schema& schema, const KernelEntry& entry, std::size_t column) {
  std::string text = "#include \"ascendc/kernel/chip.h\"\n";
  const auto define = [&](std::string_view name, const auto& value) {
    text += fmt::format("#ifndef {0}\n#define {0} {1}\n#endif\n", name, value);
  };
  for (std::size_t i = 0; const auto [dtype, format] : schema.columns[column]) {
    std::string name = schema.tensor(i++).name;
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::toupper(c); });
    define("DTYPE_" + name, names_of(dtype).kernel_type);
    define("ORIG_DTYPE_" + name, static_cast<int>(names_of(dtype).code));
    define("FORMAT_" + name, static_cast<int>(format));
  }
  if (const std::string_view type = registered_tiling_type(entry.source); !type.empty())
    define("FOOTHILL_TILING_TYPE", type);
  return text;
}

std::string kernel_source(const Schema& schema, const Declarations& declared,
                          const KernelEntry& entry, std::size_t column) {
  std::vector<std::string> addresses;
  while (addresses.size() < schema.tensor_count() + 2)
    addresses.push_back(fmt::format("Address{{a[{}]}}", addresses.size()));
  const auto call = [&](std::string_view arguments) {
    return fmt::format("::{}{}({})", entry.function, arguments, fmt::join(addresses, ", "));
  };
  const auto keys = allowed_keys(declared.keys);
  std::string cases;
  for (const auto& [key, values] : keys) {
    if (suits(schema, schema.columns[column], declared.keys, values))
      cases += fmt::format("    if (key == {}U) return [](uint8_t* const* a) {{ {}; }};\n", key,
                           call(template_arguments(declared.keys, values)));
  }
  return fmt::format(
      R"(// Generated by Foothill.
{macros}{structs}
// A device's compiler knows sqrt and its like without these.
#include <math.h>
#include <algorithm>
#include <cassert>

#include "kernel_operator.h"
#line 1 {path:?}
{source}

#line 1 "the generated call of the kernel's entry"
#include "ascendc/generated/kernel.h"

// A project may declare keys and still have a plain entry, which then serves every key.
template <class> void {function}(foothill::kit::Never*);
template <class Address, uint8_t* const* a, class = void> constexpr bool kFoothillTakesKeys = false;
template <class Address, uint8_t* const* a>
constexpr bool kFoothillTakesKeys<Address, a, decltype({probe})> = {has_keys};

template <class Address>
static foothill::kit::Kernel foothill_find([[maybe_unused]] uint64_t key) {{
  if constexpr (kFoothillTakesKeys<Address, nullptr>) {{
{cases}    return nullptr;
  }} else {{
    return [](uint8_t* const* a) {{ {plain}; }};
  }}
}}

extern "C" foothill::kit::Kernel foothill_kernel_{column}(uint64_t key) {{
  return foothill_find<foothill::kit::Address>(key);
}}
)",

      fmt::arg("macros", kernel_macros(schema, entry, column)),
      fmt::arg("structs", kernel_structs(schema, declared.tiling)), fmt::arg("path", entry.path),
      fmt::arg("source", with_cpp_linkage(entry.source)), fmt::arg("function", entry.function),
      fmt::arg("has_keys", !keys.empty()),
      fmt::arg("probe",
               call(keys.empty() ? "" : template_arguments(declared.keys, keys.begin()->second))),
      fmt::arg("cases", cases), fmt::arg("plain", call("")), fmt::arg("column", column));
}

}  // namespace foothill::kit
