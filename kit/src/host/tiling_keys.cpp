#include "host/tiling_keys.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <span>

#include "ascendc/host_api/tiling/template_argument.h"
#include "core/contract.h"

namespace foothill::kit {
namespace {

using Kind = KeyParameter::Kind;
using Values = std::vector<std::uint64_t>;

constexpr Contract kKeys("the tiling key's template");
constexpr std::uint64_t kUndeclared = ~std::uint64_t{0};
constexpr std::size_t kMostKeys = 4096;

/// Spells out the ranges. It runs as a library loads, so it leaves errors for allowed_keys to find.
Values listed_numbers(std::span<const std::uint64_t> given) {
  if (given.size() < 2) return {};
  if (given[0] == ASCENDC_TPL_UI_LIST) return {given.begin() + 1, given.end()};
  Values numbers;
  std::span rest = given.subspan(2);
  for (std::uint64_t i = 0; i < given[1] && rest.size() >= 2; ++i, rest = rest.subspan(2)) {
    for (std::uint64_t n = rest[0]; n <= rest[1] && numbers.size() <= kMostKeys; ++n)
      numbers.push_back(n);
  }
  numbers.insert(numbers.end(), rest.begin(), rest.end());
  return numbers;
}

/// Every mix of the values that a group allows, in the order of the declaration.
std::vector<Values> mixes_of(const KeyTemplate& declared, const std::vector<KeyParameter>& group) {
  std::vector<Values> mixes{{}};
  for (const KeyParameter& parameter : declared.parameters) {
    const auto chosen = std::ranges::find(group, parameter.name, &KeyParameter::name);
    if (chosen == group.end())
      kKeys.refuse("an ASCENDC_TPL_ARGS_SEL has no {}, but each must select from every parameter",
                   parameter.name);
    if (mixes.size() * chosen->values.size() > kMostKeys)
      kKeys.refuse("an ASCENDC_TPL_ARGS_SEL allows over {} keys, but may allow no more", kMostKeys);
    std::vector<Values> longer;
    for (const std::uint64_t value : chosen->values) {
      if (!std::ranges::contains(parameter.values, value))
        kKeys.refuse("{} is selected as {}, but must be one of those declared: {}", parameter.name,
                     value, fmt::join(parameter.values, ", "));
      for (const Values& mix : mixes) longer.emplace_back(mix).push_back(value);
    }
    mixes = std::move(longer);
  }
  return mixes;
}

}  // namespace

KeyParameter key_parameter(Kind kind, const char* name, int bits,
                           std::initializer_list<KeyValue> values) {
  KeyParameter parameter{kind, name, bits, {}};
  for (const auto [value] : values) {
    if (kind != Kind::type || value < ASCENDC_TPL_INPUT(0)) {
      parameter.values.push_back(value);
    } else if (value < ASCENDC_TPL_OUTPUT(0)) {
      parameter.input = static_cast<int>(value - ASCENDC_TPL_INPUT(0));
    } else {
      parameter.output = static_cast<int>(value - ASCENDC_TPL_OUTPUT(0));
    }
  }
  if (kind == Kind::number) parameter.values = listed_numbers(parameter.values);
  return parameter;
}

std::uint64_t encode_key(const KeyTemplate& declared, const std::vector<KeyValue>& values) {
  if (values.size() != declared.parameters.size()) return kUndeclared;
  std::uint64_t key = 0;
  int shift = 0;
  for (const auto& [parameter, given] : std::views::zip(declared.parameters, values)) {
    std::uint64_t share = given.value;
    if (parameter.kind == Kind::number) {
      share = std::ranges::find(parameter.values, share) - parameter.values.begin();
      if (share == parameter.values.size()) return kUndeclared;
    }
    if (shift >= 64 || shift < 0) return kUndeclared;
    key |= share << shift;
    shift += parameter.bits;
  }
  return key;
}

std::map<std::uint64_t, Values> allowed_keys(const KeyTemplate& declared) {
  std::map<std::uint64_t, Values> keys;
  if (declared.parameters.empty()) return keys;
  // With no selection, everything that is declared is allowed.
  for (const auto& group : declared.groups.empty()
                               ? std::vector<std::vector<KeyParameter>>{declared.parameters}
                               : declared.groups) {
    for (const Values& mix : mixes_of(declared, group)) {
      const std::uint64_t key = encode_key(declared, std::vector<KeyValue>(mix.begin(), mix.end()));
      if (const Values& first = keys.try_emplace(key, mix).first->second; first != mix)
        kKeys.refuse("the values {} and the values {} share key {}, so a parameter needs more bits",
                     fmt::join(first, ", "), fmt::join(mix, ", "), key);
    }
  }
  return keys;
}

}  // namespace foothill::kit
