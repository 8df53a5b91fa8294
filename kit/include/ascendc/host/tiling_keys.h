#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

#include "ascendc/host/registration.h"
#include "foothill/export.h"

// A kernel's template parameters, and the tiling keys that choose their values.

namespace foothill::kit {

struct KeyParameter {
  enum class Kind : std::uint8_t { number, type, code, flag, none };

  Kind kind;
  std::string name;
  int bits;
  std::vector<std::uint64_t> values;
  int input = -1;  ///< Or output, whose type it is.
  int output = -1;
};

struct KeyTemplate {
  std::vector<KeyParameter> parameters;
  std::vector<std::vector<KeyParameter>> groups;  ///< Each allows every mix of its values.
};

FOOTHILL_PER_LIBRARY KeyTemplate& key_template() {
  static KeyTemplate declared;
  return declared;
}

/// Takes integers and enumerators of any type.
struct KeyValue {
  template <class Value>
  KeyValue(Value given) : value(static_cast<std::uint64_t>(given)) {}

  std::uint64_t value;
};

/// The values of a `number` start with their mode.
FOOTHILL_API KeyParameter key_parameter(KeyParameter::Kind kind, const char* name, int bits,
                                        std::initializer_list<KeyValue> values);

/// All ones if a value is not declared.
FOOTHILL_API std::uint64_t encode_key(const KeyTemplate& declared,
                                      const std::vector<KeyValue>& values);

}  // namespace foothill::kit

#define FOOTHILL_KEY_PARAMETER(kind, name, bits, ...)                                   \
  ::foothill::kit::key_parameter(::foothill::kit::KeyParameter::Kind::kind, name, bits, \
                                 {__VA_ARGS__})

#define ASCENDC_TPL_ARGS_DECL(Op, ...) \
  FOOTHILL_ON_LOAD ::foothill::kit::key_template().parameters = {__VA_ARGS__};
#define ASCENDC_TPL_UINT_DECL(name, bits, ...) \
  FOOTHILL_KEY_PARAMETER(number, #name, bits, __VA_ARGS__)
#define ASCENDC_TPL_DATATYPE_DECL(name, ...) FOOTHILL_KEY_PARAMETER(type, #name, 8, __VA_ARGS__)
#define ASCENDC_TPL_DTYPE_DECL(name, ...) FOOTHILL_KEY_PARAMETER(code, #name, 8, __VA_ARGS__)
#define ASCENDC_TPL_FORMAT_DECL(name, ...) FOOTHILL_KEY_PARAMETER(code, #name, 8, __VA_ARGS__)
#define ASCENDC_TPL_BOOL_DECL(name, ...) FOOTHILL_KEY_PARAMETER(flag, #name, 1, __VA_ARGS__)

#define ASCENDC_TPL_SEL(...) \
  FOOTHILL_ON_LOAD ::foothill::kit::key_template().groups = {__VA_ARGS__};
#define ASCENDC_TPL_ARGS_SEL(...) \
  std::vector<::foothill::kit::KeyParameter> { __VA_ARGS__ }
#define ASCENDC_TPL_UINT_SEL(name, ...) FOOTHILL_KEY_PARAMETER(number, #name, 0, __VA_ARGS__)
#define ASCENDC_TPL_DATATYPE_SEL ASCENDC_TPL_DATATYPE_DECL
#define ASCENDC_TPL_DTYPE_SEL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_FORMAT_SEL ASCENDC_TPL_FORMAT_DECL
#define ASCENDC_TPL_BOOL_SEL ASCENDC_TPL_BOOL_DECL
#define ASCENDC_TPL_KERNEL_TYPE_SEL(...) FOOTHILL_KEY_PARAMETER(none, "", 0, )

#define GET_TPL_TILING_KEY(...) \
  ::foothill::kit::encode_key(::foothill::kit::key_template(), {__VA_ARGS__})
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
