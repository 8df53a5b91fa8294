#include "acl/descriptors/executor.h"

#include <algorithm>
#include <optional>

#include "acl/runtime/allocation.h"

namespace foothill::acl {
namespace {

/// Adds without pointer arithmetic, since the sum has not been checked yet.
void* offset_by(void* base, std::int64_t bytes) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(base) +
                                 static_cast<std::uintptr_t>(bytes));
}

class Addresses {
 public:
  explicit Addresses(const Executor& executor) : input_count_(executor.input_count) {
    all_.reserve(executor.bindings.size());
    for (const Binding& binding : executor.bindings) {
      // The plan may have left out a tensor that the program had to pass.
      const bool is_unused = binding.data == nullptr || executor.plan.extent(all_.size()).empty();
      all_.push_back(is_unused ? nullptr : offset_by(binding.data, binding.offset_bytes));
    }
  }

  void* operator[](std::size_t i) const { return all_[i]; }
  Plan::Inputs inputs() const { return {all_.data(), input_count_}; }
  Plan::Outputs outputs() const { return std::span(all_).subspan(input_count_); }

 private:
  std::vector<void*> all_;
  std::size_t input_count_;
};

Executor& executor_of(const aclOpExecutor* handle) {
  return descriptor<Executor>(handle, "executor", ACLNN_ERR_INNER_NULLPTR);
}

/// The memory of one launch: checked, and kept mapped even if another thread frees it meanwhile.
class Memory {
 public:
  Memory(const Executor& executor, const Addresses& addresses, std::span<std::byte> workspace,
         const Stream& stream)
      : tensors_(executor.bindings.size()) {
    for (std::size_t i = 0; i < tensors_.size(); ++i) {
      const Binding& binding = executor.bindings[i];
      const Extent extent = executor.plan.extent(i);
      if (extent.empty()) continue;
      if (binding.data == nullptr) {
        throw Failure(ACLNN_ERR_PARAM_NULLPTR, "the address of {} is null, but is required",
                      binding.argument);
      }
      auto& [access, allocation] = tensors_[i];
      access = {executor.entry, binding.argument, offset_by(addresses[i], extent.begin),
                static_cast<std::size_t>(extent.end - extent.begin)};
      allocation = device_allocation(binding.data, access, ACLNN_ERR_PARAM_INVALID);
    }
    if (const std::size_t needed = executor.plan.workspace_bytes(); needed > 0) {
      if (workspace.size() < needed) {
        throw Failure(ACLNN_ERR_PARAM_INVALID,
                      "workspaceSize is {}, but the first phase asked for {}", workspace.size(),
                      needed);
      }
      required(workspace.data(), "workspace", ACLNN_ERR_PARAM_NULLPTR);
      workspace_ = device_allocation(workspace.data(),
                                     {executor.entry, "workspace", workspace.data(), needed},
                                     ACLNN_ERR_PARAM_INVALID);
    }
    ++stream.timeline()->launched;
    for (const auto& [access, allocation] : std::span(tensors_).subspan(executor.input_count)) {
      if (allocation) allocation->note_write(access, stream);
    }
  }

 private:
  std::vector<std::pair<Access, std::shared_ptr<Allocation>>> tensors_;
  std::shared_ptr<Allocation> workspace_;
};

enum class Among : std::uint8_t { inputs, outputs, all };

void rebind(aclOpExecutor* handle, Among among, std::size_t index, const aclTensor* tensor,
            void* address) {
  const Lock lock;
  Executor& executor = executor_of(handle);
  auto& fields = descriptor<TensorDescriptor>(tensor, "tensor", ACLNN_ERR_INNER_NULLPTR);
  const auto all = std::span(executor.bindings);
  const auto inputs = all.first(executor.input_count);
  const auto side =
      among == Among::all ? all : (among == Among::inputs ? inputs : all.subspan(inputs.size()));

  std::vector<const Binding*> arguments;
  for (const Binding& binding : side) {
    if (!binding.argument.empty()) arguments.push_back(&binding);
  }
  std::ranges::sort(arguments, {},
                    [](const Binding* each) { return std::pair(each->position, each); });
  const Binding* const numbered = index < arguments.size() ? arguments[index] : nullptr;
  // Working programs pass the first phase's descriptor, and may have the index wrong.
  const Binding* chosen = numbered;
  if (numbered == nullptr || numbered->descriptor != tensor) {
    for (const std::span<Binding> some : {all, side}) {
      if (const auto found = std::ranges::find(some, tensor, &Binding::descriptor);
          found != some.end())
        chosen = &*found;
    }
  }
  if (chosen == nullptr)
    throw Failure(ACLNN_ERR_PARAM_INVALID, "index is {}, but must be below {}", index,
                  arguments.size());
  if (chosen->descriptor == nullptr) {
    throw Failure(ACLNN_ERR_PARAM_INVALID,
                  "index {} is {}, which was null in the first phase and so has no address", index,
                  chosen->argument);
  }
  // An in-place argument is both an input and an output.
  for (Binding& binding : all) {
    if (binding.argument == chosen->argument) binding.data = address;
  }
  fields.data = address;
}

void rebind_member(aclOpExecutor* handle, std::size_t member, const aclTensorList* list,
                   void* address) {
  const Lock lock;
  const Executor& executor = executor_of(handle);
  const auto& members = descriptor<TensorList>(list, "tensors", ACLNN_ERR_INNER_NULLPTR).values;
  if (member >= members.size()) {
    throw Failure(ACLNN_ERR_PARAM_INVALID, "relativeIndex is {}, but must be below {}", member,
                  members.size());
  }
  if (members[member] == nullptr ||
      !std::ranges::contains(executor.bindings, members[member], &Binding::descriptor)) {
    throw Failure(ACLNN_ERR_PARAM_INVALID,
                  "tensors[{}] is not a tensor that the first phase of {} was given", member,
                  executor.entry);
  }
  // One descriptor may stand at several places of a list.
  const auto first = std::ranges::find(executor.bindings, list, &Binding::list);
  const auto before = std::count_if(executor.bindings.begin(), first, [](const Binding& binding) {
    return !binding.argument.empty();
  });
  rebind(handle, Among::all, static_cast<std::size_t>(before) + member, members[member], address);
}

}  // namespace

const HandleType Executor::kType{"aclOpExecutor", ACLNN_ERR_PARAM_INVALID,
                                 "it is spent or destroyed. A launch frees its executor unless "
                                 "aclSetAclOpExecutorRepeatable was called"};

void Executor::check_addresses() const {
  for (std::size_t i = 0; i < bindings.size(); ++i) {
    if (bindings[i].data == nullptr && !plan.extent(i).empty()) return;
  }
  const Addresses addresses(*this);
  plan.check(addresses.inputs(), addresses.outputs());
}

aclnnStatus launch(const char* entry, void* workspace, std::uint64_t workspace_size,
                   aclOpExecutor* executor, aclrtStream stream) noexcept {
  return guarded(entry, [&] {
    if (executor == nullptr)
      throw Failure(ACLNN_ERR_PARAM_NULLPTR, "executor is null, but is required");
    const std::shared_ptr<Stream> queue = stream_of(stream);
    const auto turn = queue->take_turn();
    const std::span scratch(static_cast<std::byte*>(workspace), workspace_size);

    std::optional<Lock> lock(std::in_place);
    const auto live = share<Executor>(executor, "executor");
    if (live->entry != entry) {
      throw Failure(ACLNN_ERR_PARAM_INVALID,
                    "executor comes from {}GetWorkspaceSize, but must come from {}GetWorkspaceSize",
                    live->entry, entry);
    }
    const Addresses addresses(*live);
    const Memory memory(*live, addresses, scratch, *queue);
    lock.reset();

    const cuda::Scope scope(queue->queue().settings());
    live->plan.run(addresses.inputs(), addresses.outputs(), scratch);

    lock.emplace();
    if (!live->repeatable && try_lookup<Executor>(executor) != nullptr) remove_handle(executor);
  });
}

}  // namespace foothill::acl

using namespace foothill::acl;

aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor* executor) {
  return guarded(__func__, [&] {
    const Lock lock;
    executor_of(executor).repeatable = true;
  });
}

aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor* executor) {
  return guarded(__func__, [&] {
    const Lock lock;
    executor_of(executor);
    remove_handle(executor);
  });
}

// Each of these calls has a twin whose name starts with a capital.
#define FOOTHILL_REBINDING(prefix, Which, among)                                                 \
  aclnnStatus prefix##Set##Which##Addr(aclOpExecutor* executor, size_t index, aclTensor* tensor, \
                                       void* addr) {                                             \
    return guarded(__func__, [&] { rebind(executor, among, index, tensor, addr); });             \
  }                                                                                              \
  aclnnStatus prefix##SetDynamic##Which##Addr(aclOpExecutor* executor, size_t /*irIndex*/,       \
                                              size_t relativeIndex, aclTensorList* tensors,      \
                                              void* addr) {                                      \
    return guarded(__func__, [&] { rebind_member(executor, relativeIndex, tensors, addr); });    \
  }

FOOTHILL_REBINDING(acl, InputTensor, Among::inputs)
FOOTHILL_REBINDING(Acl, InputTensor, Among::inputs)
FOOTHILL_REBINDING(acl, OutputTensor, Among::outputs)
FOOTHILL_REBINDING(Acl, OutputTensor, Among::outputs)
FOOTHILL_REBINDING(acl, Tensor, Among::all)
FOOTHILL_REBINDING(Acl, Tensor, Among::all)
