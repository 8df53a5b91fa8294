#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <string>
#include <type_traits>
#include <vector>

#include "ascendc/host/registration.h"

// Tiling data that macros define. The host's class is laid out as a plain struct is, and records
// its fields, from which the kit writes that struct for the kernel.

namespace foothill::kit {

struct TilingField {
  std::string type;
  std::string name;
  std::size_t count;  ///< 0 unless it is an array.
};

struct TilingStruct {
  std::string name;
  std::vector<TilingField> fields{};
};

struct TilingStructs {
  std::vector<TilingStruct> all;  ///< Each after those that it holds.
  std::map<std::string, std::string> by_operator;
};

FOOTHILL_PER_LIBRARY TilingStructs& tiling_structs() {
  static TilingStructs structs;
  return structs;
}

template <class Field>
std::string kernel_type_of() {
  if constexpr (std::is_class_v<Field>) {
    return Field::kFoothillName;
  } else if constexpr (std::is_floating_point_v<Field>) {
    return sizeof(Field) == sizeof(float) ? "float" : "double";
  } else if constexpr (std::is_same_v<Field, bool>) {
    return "bool";
  } else {
    return (std::is_signed_v<Field> ? "int" : "uint") + std::to_string(8 * sizeof(Field)) + "_t";
  }
}

/// A class's static members are initialised in order, so the field is the latest struct's.
template <class Field>
FOOTHILL_PER_LIBRARY bool note_field(const char* name, std::size_t count) {
  tiling_structs().all.back().fields.push_back({kernel_type_of<Field>(), name, count});
  return true;
}

}  // namespace foothill::kit

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names.
#define BEGIN_TILING_DATA_DEF(Name)                                                      \
  struct alignas(8) Name {                                                               \
    static constexpr const char* kFoothillName = #Name;                                  \
    static inline const bool kFoothillNoted =                                            \
        (::foothill::kit::tiling_structs().all.push_back({#Name}), true);                \
    Name() { std::memset(static_cast<void*>(this), 0, sizeof *this); }                   \
    static std::size_t GetDataSize() { return sizeof(Name); }                            \
    void SaveToBuffer(void* to, std::size_t capacity) const {                            \
      std::memcpy(to, static_cast<const void*>(this), std::min(capacity, sizeof *this)); \
    }

#define FOOTHILL_NOTE_FIELD(Type, name, count) \
  static inline const bool name##_is_noted = ::foothill::kit::note_field<Type>(#name, count);

#define TILING_DATA_FIELD_DEF(Type, name)                \
  FOOTHILL_NOTE_FIELD(Type, name, 0)                     \
  Type name##_;                                          \
  void set_##name(Type value) { this->name##_ = value; } \
  Type get_##name() const { return this->name##_; }

#define TILING_DATA_FIELD_DEF_ARR(Type, count, name)                                 \
  FOOTHILL_NOTE_FIELD(Type, name, count)                                             \
  Type name##_[count];                                                               \
  void set_##name(const Type* values) { std::copy_n(values, count, this->name##_); } \
  Type* get_##name() { return this->name##_; }

#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) \
  FOOTHILL_NOTE_FIELD(Type, name, 0)             \
  Type name;

#define END_TILING_DATA_DEF \
  }                         \
  ;

#define REGISTER_TILING_DATA_CLASS(Op, Name) \
  FOOTHILL_ON_LOAD ::foothill::kit::tiling_structs().by_operator[#Op] = Name::kFoothillName;
// NOLINTEND(bugprone-macro-parentheses)
