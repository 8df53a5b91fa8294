#include "host/call.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/operands.h"
#include "cpu/copy.h"
#include "host/dtypes.h"
#include "kernel/elements.h"

namespace foothill::kit {
namespace {

constexpr Index kMostHostElements = Index{1} << 26;

template <class T>
bool holds(long double number) {
  if constexpr (!std::is_integral_v<T>) return true;
  return number == std::trunc(number) && number >= std::numeric_limits<T>::lowest() &&
         number <= std::numeric_limits<T>::max();
}

/// None if the dtype cannot hold them all.
std::optional<std::vector<std::byte>> converted(const std::vector<long double>& numbers,
                                                DType dtype) {
  std::vector<std::byte> bytes(bytes_of(std::ssize(numbers), dtype));
  const auto convert = [&]<class T>() {
    if (!std::ranges::all_of(numbers, holds<T>)) return false;
    for (Index i = 0; const long double number : numbers)
      store(static_cast<T>(number), bytes.data(), i++);
    return true;
  };
  const auto fits = [&] {
    switch (dtype) {
      case DType::f64: return convert.template operator()<double>();
      case DType::u64: return convert.template operator()<std::uint64_t>();
      case DType::boolean: return convert.template operator()<bool>();
      default:
        return bits(dtype) >= 8 && !kComplex.contains(dtype) && visit_element(dtype, convert);
    }
  };
  return fits() ? std::optional(std::move(bytes)) : std::nullopt;
}

/// How well a column's entry suits a value. None if it does not at all.
std::optional<int> suitability(const Typed& typed, const Value& value) {
  constexpr int kSameFormat = 1024;
  if (value.numbers) {
    // The widest type loses the least.
    return converted(*value.numbers, typed.dtype) ? std::optional(bits(typed.dtype)) : std::nullopt;
  }
  if (!value.tensor.present()) return 0;
  if (value.tensor.dtype != typed.dtype) return std::nullopt;
  return typed.format == value.format ? 2 * kSameFormat
                                      : (typed.format == ge::FORMAT_ND ? kSameFormat : 0);
}

std::optional<int> suitability(const Column& column, const Arguments& arguments) {
  int sum = 0;
  for (std::size_t i = 0; i < column.size(); ++i) {
    for (const Value& value : arguments.tensors[i]) {
      const std::optional<int> own = suitability(column[i], value);
      if (!own) return std::nullopt;
      sum += *own;
    }
  }
  return sum;
}

}  // namespace

TypedCall::TypedCall(const Schema& schema, const Arguments& arguments)
    : schema_(schema), arguments_(arguments), op_(schema.type) {
  choose_column();
  for (std::size_t i = 0; i < schema.tensor_count(); ++i) {
    if (i == schema.inputs.size()) input_count_ = slots_.size();
    for (std::size_t member = 0; member < arguments.tensors[i].size(); ++member)
      slots_.push_back(make_slot(i, member));
  }
}

void TypedCall::choose_column() {
  std::optional<int> best;
  for (std::size_t i = 0; i < schema_.columns.size(); ++i) {
    if (const std::optional<int> own = suitability(schema_.columns[i], arguments_); own > best)
      std::tie(best, column_) = std::pair(own, i);
  }
  if (best) return;

  std::vector<std::string> given;
  std::vector<std::vector<std::string_view>> allowed(schema_.columns.size());
  for (std::size_t i = 0; i < schema_.tensor_count(); ++i) {
    std::set<std::string> kinds;
    for (const Value& value : arguments_.tensors[i]) {
      if (value.numbers) kinds.insert(fmt::format("{:.60}", fmt::format("{}", *value.numbers)));
      if (value.tensor.present()) kinds.emplace(name(value.tensor.dtype));
    }
    if (kinds.empty()) continue;
    given.push_back(fmt::format("{} is {}", schema_.tensor(i).name, fmt::join(kinds, " and ")));
    for (std::size_t k = 0; k < allowed.size(); ++k)
      allowed[k].push_back(name(schema_.columns[k][i].dtype));
  }
  std::set<std::string> mixes;
  for (const auto& mix : allowed) mixes.insert(fmt::format("({})", fmt::join(mix, ", ")));
  op_.refuse(Error::Kind::dtype, "{}, but its definition allows only {}", fmt::join(given, ", "),
             fmt::join(mixes, ", "));
}

Slot TypedCall::make_slot(std::size_t parameter, std::size_t member) const {
  const Parameter& declared = schema_.tensor(parameter);
  const Value& value = arguments_.tensors[parameter][member];
  const bool is_list = declared.form == Parameter::Form::list;
  const bool is_input = parameter < schema_.inputs.size();
  Slot slot{is_list ? member_name(declared.name, member) : declared.name, parameter, value.tensor,
            value.tensor, value.numbers.has_value()};
  if (!value.present() && is_input && (is_list || !declared.is_optional))
    op_.refuse(Error::Kind::missing, "{} is left out, but is required", slot.name);
  if (value.numbers) {
    slot.spec = {
        schema_.columns[column_][parameter].dtype,
        declared.form == Parameter::Form::scalar ? Shape() : Shape{std::ssize(*value.numbers)}};
    slot.values = converted(*value.numbers, slot.spec.dtype).value_or(std::vector<std::byte>());
  } else if (value.present()) {
    op_.expect(slot.name, slot.spec, DTypeSet{slot.spec.dtype});
    if (value.tensor.device != Device::cpu)
      op_.refuse("{} is on a GPU, but a custom operator runs only on the CPU", slot.name);
    if (!is_input || !declared.is_read_by_host) return slot;
    check_tensor(op_, slot.name, value.tensor, false);
    if (element_count(slot.spec.shape) > kMostHostElements || slot.spec.dtype == DType::i4)
      op_.refuse("{} is {}, but the host can read at most 2^26 elements, and no i4", slot.name,
                 to_string(slot.spec));
    slot.values.resize(bytes_of(element_count(slot.spec.shape), slot.spec.dtype));
    if (!slot.values.empty()) cpu::copy_view({slot.values.data(), slot.spec}, value.tensor);
  }
  return slot;
}

Node TypedCall::node(bool for_inference) const {
  Node node{schema_.type.c_str(), gert::RuntimeAttrs(arguments_.attributes)};
  auto slot = slots_.begin();
  for (std::size_t i = 0; i < schema_.tensor_count(); ++i) {
    const bool is_output = i >= schema_.inputs.size();
    const bool is_unknown = is_output && for_inference;
    NodeTensors& side = is_output ? node.outputs : node.inputs;
    const auto [dtype, format] = schema_.columns[column_][i];
    side.begin_parameter();
    for (; slot != slots_.end() && slot->parameter == i; ++slot) {
      gert::Shape shape;
      for (const Index length : is_unknown ? Shape() : slot->spec.shape) shape.AppendDim(length);
      const gert::Tensor tensor({shape, shape}, names_of(dtype).code, format, slot->values.data());
      side.add(is_unknown || slot->spec.present() ? std::optional(tensor) : std::nullopt);
    }
  }
  return node;
}

std::string TypedCall::describe() const {
  std::vector<std::string> parts;
  for (const Slot& slot : slots_) {
    if (slot.spec.present())
      parts.push_back(fmt::format("{} is {}", slot.name, to_string(slot.spec)));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace foothill::kit
