// The aclnn entry of a custom operator.

#include "ascendc/generated/entry.h"

#include "acl/descriptors/first_phase.h"
#include "acl/runtime/allocation.h"
#include "acl/runtime/lock.h"
#include "ascendc/kernel/launch.h"
#include "host/project.h"

namespace foothill::kit {
namespace {

using acl::Failure;
using aclnn::Need;
using aclnn::TensorArgument;

template <class Body>
void with_fault_status(int status, const Body& body) {
  try {
    body();
  } catch (const Fault& fault) {
    throw Failure(status, "{}", fault.what());
  }
}

/// Examples seldom ask for the message, and a project's failure must not go unseen.
aclnnStatus shown(aclnnStatus status) {
  if (status != ACLNN_SUCCESS) acl::print_latest_failure();
  return status;
}

class EntryPlan final : public KernelPlan {
 public:
  using KernelPlan::KernelPlan;

  void run(const Launch& launch) const override {
    with_fault_status(ACL_ERROR_RT_VECTOR_CORE_EXCEPTION, [&] { KernelPlan::run(launch); });
  }
};

template <class Element, class Stored>
std::vector<Element> elements(const void* array, std::string_view name) {
  const acl::Lock lock;
  const auto& values = acl::descriptor<acl::Array<Stored>>(array, name).values;
  return {values.begin(), values.end()};
}

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

bool is_null(const EntryArgument& argument) {
  return std::visit(Overloaded{[](const auto* pointer) { return pointer == nullptr; },
                               [](auto /*number*/) { return false; }},
                    argument);
}

Attribute read_attribute(const ops::OpAttrDef& declared, const EntryArgument& argument) {
  const std::string& name = declared.name;
  if (is_null(argument)) {
    if (!declared.is_required) return declared.value;
    throw Failure(ACLNN_ERR_PARAM_NULLPTR, "{} is null, but is required", name);
  }
  return std::visit<Attribute>(
      Overloaded{[](std::int64_t number) { return number; }, [](bool flag) { return flag; },
                 [](double number) { return static_cast<float>(number); },
                 [](const char* text) { return std::string(text); },
                 [&](const aclIntArray* list) { return aclnn::to_ints(list, name); },
                 [&](const aclFloatArray* list) { return elements<float, float>(list, name); },
                 [&](const void* list) { return elements<std::uint8_t, bool>(list, name); }},
      argument);
}

/// None for a tensor or a list of them.
std::optional<std::vector<long double>> read_numbers(const Parameter& declared,
                                                     const EntryArgument& argument) {
  using Numbers = std::optional<std::vector<long double>>;
  const std::string& name = declared.name;
  if (is_null(argument)) return std::nullopt;
  return std::visit<Numbers>(
      Overloaded{
          [&](const aclScalar* scalar) { return std::vector{aclnn::to_number(scalar, name)}; },
          [&](const aclIntArray* list) { return elements<long double, std::int64_t>(list, name); },
          [&](const aclFloatArray* list) { return elements<long double, float>(list, name); },
          [&](const aclBoolArray* list) { return elements<long double, bool>(list, name); },
          [](const auto& /*other*/) { return std::nullopt; }},
      argument);
}

TensorArgument tensor_argument(const Parameter& declared, const EntryArgument& argument) {
  const Need need = declared.is_optional ? Need::optional : Need::required;
  if (const auto* const list = std::get_if<const aclTensorList*>(&argument))
    return {.name = declared.name, .need = need, .list = *list};
  if (const auto* const tensor = std::get_if<const aclTensor*>(&argument))
    return {.name = declared.name, .handle = *tensor, .need = need};
  return {};
}

/// The address is given only where the host may read it, and then it is checked now.
Value read_tensor(std::string_view entry, const Parameter& declared, const Layout& layout,
                  const acl::Binding& binding) {
  Value value{{nullptr, layout}};
  if (binding.descriptor == nullptr) return value;
  const acl::Lock lock;
  value.format = static_cast<ge::Format>(
      acl::lookup<acl::TensorDescriptor>(binding.descriptor, binding.argument).format);
  if (!declared.is_read_by_host || binding.data == nullptr) return value;
  const Extent extent = Operands(Contract(entry), {{binding.argument, layout}}, {}).extent(0);
  const auto* const first = static_cast<const std::byte*>(binding.data) + binding.offset_bytes;
  if (!extent.empty()) {
    acl::device_allocation(binding.data,
                           {entry, binding.argument, first + extent.begin,
                            static_cast<std::size_t>(extent.end - extent.begin)},
                           ACLNN_ERR_PARAM_INVALID);
  }
  value.tensor.data = first;
  return value;
}

void plan_entry(const Project& project, std::span<const EntryArgument> given,
                std::uint64_t* workspace_size, aclOpExecutor** executor) {
  const Schema& schema = project.schema();
  const std::size_t inputs = schema.inputs.size();
  std::vector<TensorArgument> tensors;
  tensors.reserve(schema.tensor_count());
  Arguments arguments;
  auto next = given.begin();
  for (const Parameter& input : schema.inputs) tensors.push_back(tensor_argument(input, *next++));
  for (const ops::OpAttrDef& attribute : schema.attributes)
    arguments.attributes.push_back(read_attribute(attribute, *next++));
  for (const Parameter& output : schema.outputs)
    tensors.push_back(output.twin >= 0 ? tensors[output.twin] : tensor_argument(output, *next++));

  const std::span<const TensorArgument> all(tensors);
  aclnn::FirstPhase phase(project.entry(), {all.first(inputs), all.subspan(inputs)}, workspace_size,
                          executor);
  const aclnn::Layouts& layouts = phase.layouts();
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    std::vector<Value>& values = arguments.tensors.emplace_back();
    for (std::size_t k = layouts.starts.at(i); k < layouts.starts.at(i + 1); ++k)
      values.push_back(
          read_tensor(project.entry(), schema.tensor(i), layouts.all[k], phase.binding(k)));
    if (tensors[i].name.empty()) values[0].numbers = read_numbers(schema.tensor(i), given[i]);
  }
  with_fault_status(ACLNN_ERR_INNER_TILING_ERROR,
                    [&] { phase.finish(project.plan_as<EntryPlan>(arguments)); });
}

}  // namespace

const Operator& make_operator(const Registry& registry, const KeyTemplate& keys,
                              std::initializer_list<FindKernel> kernels) {
  return *new Project(registry, keys, kernels);
}

aclnnStatus first_phase(const char* function, const Operator& (*get_operator)(),
                        std::initializer_list<EntryArgument> arguments,
                        std::uint64_t* workspace_size, aclOpExecutor** executor) noexcept {
  return shown(acl::guarded(function, [&] {
    plan_entry(static_cast<const Project&>(get_operator()), arguments, workspace_size, executor);
  }));
}

aclnnStatus second_phase(const char* function, void* workspace, std::uint64_t workspace_size,
                         aclOpExecutor* executor, aclrtStream stream) noexcept {
  return shown(acl::launch(function, workspace, workspace_size, executor, stream));
}

}  // namespace foothill::kit
