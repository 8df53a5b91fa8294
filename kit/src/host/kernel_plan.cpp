#include "host/kernel_plan.h"

#include <algorithm>
#include <bit>
#include <deque>

#include "ascendc/kernel/launch.h"
#include "core/workspace_layout.h"
#include "cpu/copy.h"
#include "host/messages.h"

namespace foothill::kit {
namespace {

Index bytes_in(const TensorSpec& spec) {
  return spec.present() ? ceil_div(element_count(spec.shape) * bits(spec.dtype), 8) : 0;
}

bool is_dense(const Layout& layout) {
  const Strides dense = dense_strides(layout.shape);
  for (int axis = 0; axis < layout.shape.rank(); ++axis) {
    if (layout.shape[axis] > 1 && layout.strides[axis] != dense[axis]) return false;
  }
  return true;
}

/// The global memory of one launch, and the kernel's arguments.
class GlobalMemory {
 public:
  std::byte* add(std::byte* address, Index bytes, const char* name) {
    if (bytes == 0) return nullptr;
    regions.push_back({address, bytes, name});
    return address;
  }

  /// A plan is shared and never changes, and a kernel may write anywhere.
  std::byte* add_copy(std::span<const std::byte> bytes, const char* name) {
    std::vector<std::byte>& copy = copies_.emplace_back(bytes.begin(), bytes.end());
    copy.resize(bytes.size() + 1);  // Even no bytes have an address, which a message can name.
    regions.push_back({copy.data(), std::ssize(bytes), name});
    return copy.data();
  }

  void pass(std::byte* address) { arguments.push_back(reinterpret_cast<std::uint8_t*>(address)); }

  std::vector<Region> regions;
  std::vector<std::uint8_t*> arguments;

 private:
  std::deque<std::vector<std::byte>> copies_;
};

}  // namespace

Operands operands_of(const Schema& schema, const TypedCall& call) {
  const Contract op(schema.type);
  std::vector<Operands::Named> named;
  for (const Slot& slot : call.slots()) {
    const Parameter& declared = schema.tensor(slot.parameter);
    if (!slot.spec.present() && !declared.is_optional && declared.twin < 0)
      op.refuse(Error::Kind::missing, "{} is left out, but is required", slot.name);
    named.push_back({slot.name, slot.layout});
  }
  const std::span<const Operands::Named> all(named);
  return {op, all.first(call.input_count()), all.subspan(call.input_count()), InPlace::allowed};
}

KernelPlan::KernelPlan(Operands checked, const Schema& schema, const TypedCall& call, Tiling tiling)
    : Impl(std::move(checked)), schema_(schema), slots_(call.slots()), tiling_(std::move(tiling)) {
  const Contract op(schema.type);
  WorkspaceLayout staging(op);
  const auto first_of = [&](std::size_t parameter) {
    return std::ranges::find(slots_, parameter, &Slot::parameter) - slots_.begin();
  };
  for (const Slot& slot : slots_) {
    if (const int twin = schema.tensor(slot.parameter).twin; twin >= 0) {
      stages_.push_back(stages_[first_of(twin) + std::ssize(stages_) - first_of(slot.parameter)]);
    } else if (operands().writes_nothing() || bytes_in(slot.layout) == 0 || is_dense(slot.layout)) {
      stages_.push_back(kNotStaged);
    } else {
      if (slot.layout.dtype == DType::i4)
        op.refuse("{} has strides {}, but i4 must be dense", slot.name,
                  to_string(slot.layout.strides));
      stages_.push_back(staging.add({bytes_in(slot.layout)}));
    }
  }
  staging_bytes_ = staging.bytes();
}

void KernelPlan::run(const Launch& launch) const {
  const auto given = [&](std::size_t i) {
    const std::size_t inputs = launch.inputs.size();
    return Tensor(i < inputs ? const_cast<void*>(launch.inputs[i]) : launch.outputs[i - inputs],
                  slots_[i].layout);
  };
  const auto staged = [&](std::size_t i) {
    return WorkspaceLayout::start(launch.workspace.subspan(tiling_.workspace_bytes)) + stages_[i];
  };
  GlobalMemory memory;
  const auto place = [&](std::size_t i) {
    const Slot& slot = slots_[i];
    if (slot.is_constant) return memory.add_copy(slot.values, slot.name.c_str());
    // An output is copied in too, since a kernel may add to it or leave some of it.
    if (stages_[i] != kNotStaged) cpu::copy_view({staged(i), slot.spec}, given(i));
    return memory.add(stages_[i] == kNotStaged ? static_cast<std::byte*>(given(i).data) : staged(i),
                      bytes_in(slot.spec), slot.name.c_str());
  };
  for (std::size_t parameter = 0, i = 0; parameter < schema_.tensor_count(); ++parameter) {
    const Parameter& declared = schema_.tensor(parameter);
    if (declared.form != Parameter::Form::list) {
      memory.pass(place(i++));
      continue;
    }
    std::vector<std::uint64_t> list{0};  // As ListTensorDesc reads it.
    for (; i < slots_.size() && slots_[i].parameter == parameter; ++i, ++list[0])
      list.push_back(std::bit_cast<std::uint64_t>(place(i)));
    memory.pass(memory.add_copy(std::as_bytes(std::span(list)), declared.name.c_str()));
  }
  memory.pass(memory.add(launch.workspace.data(), static_cast<Index>(tiling_.workspace_bytes),
                         "the workspace"));
  memory.pass(memory.add_copy(tiling_.data, "the tiling data"));

  try {
    const LaunchReport report = run_kernel({tiling_.cores, tiling_.key, memory.regions,
                                            [&] { tiling_.kernel(memory.arguments.data()); }});
    std::ranges::for_each(report.warnings, warn_once);
    show_plan(report);
  } catch (const Fault& fault) {
    throw Fault(fmt::format("{}: {}", schema_.type, fault.what()));
  }
  for (std::size_t i = launch.inputs.size(); i < slots_.size(); ++i) {
    if (stages_[i] != kNotStaged) cpu::copy_view(given(i), {staged(i), slots_[i].spec});
  }
}

}  // namespace foothill::kit
