#include "ascendc/host/attributes.h"

#include <fmt/core.h>

#include <cstring>

#include "host/messages.h"

namespace gert {

RuntimeAttrs::RuntimeAttrs(const std::vector<foothill::kit::Attribute>& values) {
  for (const foothill::kit::Attribute& attribute : values) {
    Slot& slot = slots_.emplace_back(Slot{Reading::other, 0, {nullptr, 0}, nullptr});
    const auto keep = [&]<class Value>(const Value& value) {
      if constexpr (std::is_arithmetic_v<Value>) {
        slot.kind = std::is_integral_v<Value> ? Reading::whole : Reading::single;
        std::memcpy(&slot.number, &value, sizeof value);
      } else if constexpr (std::is_same_v<Value, std::string>) {
        slot.text = value.c_str();
      } else {
        slot.list = {value.data(), value.size()};
      }
    };
    std::visit(keep, attribute);
  }
}

const void* RuntimeAttrs::find(std::size_t index, Reading reading,
                               foothill::kit::Where where) const {
  if (index >= slots_.size()) return nullptr;
  const Slot& slot = slots_[index];
  if (slot.kind == Reading::other) return slot.text != nullptr ? slot.text : &slot.list;
  if (reading != slot.kind && reading != Reading::other) {
    foothill::kit::warn_once(fmt::format(
        "{}:{}: attribute {} holds {}, but is read as another type, and nothing converts it",
        where.file, where.line, index, slot.kind == Reading::whole ? "an integer" : "a float"));
  }
  return &slot.number;
}

}  // namespace gert
