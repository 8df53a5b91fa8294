#include "core/operands.h"

#include <algorithm>
#include <cstdint>

#include "core/gpu.h"
#include "core/overlap.h"

namespace foothill {
namespace {

constexpr Index kMaxReach = Index{1} << 52;

void expect_whole_bytes(const Contract& op, std::string_view name, const Layout& layout) {
  const int last = layout.shape.rank() - 1;
  bool whole = layout.strides[last] == 1;
  for (int axis = 0; axis < last; ++axis) {
    whole = whole && (layout.shape[axis] == 1 || layout.strides[axis] % 2 == 0);
  }
  if (!whole) {
    op.refuse("{} is {} with strides {}, but the last stride of i4 must be 1 and the others even",
              name, to_string(layout), to_string(layout.strides));
  }
}

Extent measure(const Contract& op, std::string_view name, const Layout& layout) {
  if (!layout.present()) return {};
  if (!layout.shape.has_rank() || std::ranges::contains(layout.shape, kUnknown)) {
    op.refuse("{} is {}, but only shape inference takes unknown or negative lengths", name,
              to_string(layout));
  }
  if (layout.strides.rank() != layout.shape.rank()) {
    op.refuse("{} is {} with strides {}, but must have one stride per axis", name,
              to_string(layout), to_string(layout.strides));
  }
  if (element_count(layout.shape) == 0) return {};
  if (layout.dtype == DType::i4) expect_whole_bytes(op, name, layout);

  Index first = 0;
  Index last = 0;
  for (int axis = 0; axis < layout.shape.rank(); ++axis) {
    const auto reach = checked_multiply(layout.shape[axis] - 1, layout.strides[axis]);
    if (!reach || *reach > kMaxReach - (last - first) || *reach < (last - first) - kMaxReach) {
      op.refuse("{} is {} with strides {}, but may span at most 2^52 elements", name,
                to_string(layout), to_string(layout.strides));
    }
    (*reach < 0 ? first : last) += *reach;
  }
  return {bytes_of(first, layout.dtype), bytes_of(last + 1, layout.dtype)};
}

/// Whether the two visit the same bytes in the same order, given one address.
bool coincide(const Layout& a, const Layout& b) {
  if (bits(a.dtype) != bits(b.dtype) || element_count(a.shape) != element_count(b.shape)) {
    return false;
  }
  // Broadcasting may have given one of them leading axes of length 1.
  for (int i = a.shape.rank() - 1, j = b.shape.rank() - 1; i >= 0 && j >= 0; --i, --j) {
    if (a.shape[i] != b.shape[j] || (a.shape[i] > 1 && a.strides[i] != b.strides[j])) return false;
  }
  return true;
}

std::string_view describe(Overlap found) {
  return found == Overlap::yes ? "shares memory with" : "is too entangled to be told apart from";
}

void expect_distinct_elements(const Contract& op, std::string_view name, const Layout& layout) {
  if (const Overlap found = self_overlap(layout); found != Overlap::no) {
    op.refuse("{} {} itself, but an output's elements must be distinct ({}, strides {})", name,
              describe(found), to_string(layout), to_string(layout.strides));
  }
}

std::uintptr_t alignment_of(DType dtype) { return std::max(1U, bits(real_dtype(dtype)) / 8U); }

[[noreturn]] void refuse_address(const Contract& op, std::string_view name, const Layout& layout,
                                 std::uintptr_t address) {
  if (!layout.present())
    op.refuse("{} was left out of the plan, so its address must be null", name);
  if (address == 0)
    op.refuse(Error::Kind::missing, "{} is {}, but its address is null", name, to_string(layout));
  op.refuse("{} is {} at {:#x}, but its address must be a multiple of {}", name, to_string(layout),
            address, alignment_of(layout.dtype));
}

std::string_view place(Device device) { return device == Device::cpu ? "the CPU" : "a GPU"; }

std::string full_name(const Operands::Named& tensor) {
  return tensor.member < 0 ? std::string(tensor.name) : member_name(tensor.name, tensor.member);
}

Device common_device(const Contract& op, Operands::List inputs, Operands::List outputs) {
  const Operands::Named* first = nullptr;
  for (const Operands::List side : {inputs, outputs}) {
    for (const Operands::Named& tensor : side) {
      const Device device = tensor.layout.device;
      if (!tensor.layout.present() || (tensor.may_stay_on_cpu && device == Device::cpu)) continue;
      if (device > Device::cuda)
        op.refuse("{} has device {}, but must have cpu or cuda", full_name(tensor),
                  static_cast<int>(device));
      if (first == nullptr) first = &tensor;
      if (device != first->layout.device) {
        op.refuse("{} is on {}, but must be on {}, as {} is", full_name(tensor), place(device),
                  place(first->layout.device), full_name(*first));
      }
    }
  }
  return first == nullptr ? Device::cpu : first->layout.device;
}

}  // namespace

void check_tensor(const Contract& op, std::string_view name, const ConstTensor& tensor,
                  bool is_output) {
  if (tensor.device != Device::cpu) op.refuse("{} is on a GPU, but must be on the CPU", name);
  if (measure(op, name, tensor).empty()) return;
  if (is_output) expect_distinct_elements(op, name, tensor);
  const auto address = reinterpret_cast<std::uintptr_t>(tensor.data);
  if (address == 0 || address % alignment_of(tensor.dtype) != 0)
    refuse_address(op, name, tensor, address);
}

Operands::Operand::Operand(const Contract& contract, const Named& tensor)
    : alignment(alignment_of(tensor.layout.dtype)), name(full_name(tensor)), layout(tensor.layout) {
  extent = measure(contract, name, layout);
}

Operands::Operands(Contract contract, List inputs, List outputs, InPlace in_place)
    : contract_(contract),
      input_count_(inputs.size()),
      in_place_(in_place),
      device_(common_device(contract, inputs, outputs)) {
  operands_.reserve(inputs.size() + outputs.size());
  for (const Named& input : inputs) operands_.emplace_back(contract, input);
  for (const Named& output : outputs) {
    const Operand& added = operands_.emplace_back(contract, output);
    if (!added.extent.empty()) expect_distinct_elements(contract, added.name, added.layout);
  }
}

Extent Operands::extent(std::size_t operand) const {
  if (operand >= operands_.size())
    contract_.refuse("operand is {}, but must be below {}", operand, operands_.size());
  return operands_[operand].extent;
}

bool Operands::writes_nothing() const {
  return std::ranges::all_of(std::span(operands_).subspan(input_count_),
                             [](const Operand& output) { return output.extent.empty(); });
}

void Operands::check(Plan::Inputs inputs, Plan::Outputs outputs) const {
  if (inputs.size() != input_count_ || inputs.size() + outputs.size() != operands_.size()) {
    contract_.refuse("{} input and {} output addresses were given, but the plan takes {} and {}",
                     inputs.size(), outputs.size(), input_count_, operands_.size() - input_count_);
  }
  const auto address = [&](std::size_t i) {
    return reinterpret_cast<std::uintptr_t>(i < input_count_ ? inputs[i]
                                                             : outputs[i - input_count_]);
  };
  for (std::size_t i = 0; const Operand& operand : operands_) {
    const std::size_t number = i++;
    const std::uintptr_t own = address(number);
    if (operand.extent.empty()) {
      if (own != 0 && !operand.layout.present())
        refuse_address(contract_, operand.name, operand.layout, own);
      continue;
    }
    if (own == 0 || (own & (operand.alignment - 1)) != 0)
      refuse_address(contract_, operand.name, operand.layout, own);
    for (std::size_t j = 0; number >= input_count_ && j < number; ++j) {
      const Extent other = operands_[j].extent;
      const auto distance = static_cast<Index>(address(j) - own);
      if (distance >= operand.extent.end - other.begin ||
          distance <= operand.extent.begin - other.end || other.empty())
        continue;
      check_apart(operand, operands_[j], distance,
                  j < input_count_ && in_place_ == InPlace::allowed);
    }
  }
}

void Operands::check_workspace(Plan::Inputs inputs, Plan::Outputs outputs,
                               std::span<std::byte> workspace, std::size_t needed) const {
  if (workspace.size() < needed || workspace.data() == nullptr) {
    contract_.refuse("the workspace has {} bytes, but must have at least {}",
                     workspace.data() == nullptr ? 0 : workspace.size(), needed);
  }
  for (std::size_t i = 0; i < operands_.size(); ++i) {
    const Operand& operand = operands_[i];
    const auto distance = static_cast<Index>(
        reinterpret_cast<std::uintptr_t>(workspace.data()) -
        reinterpret_cast<std::uintptr_t>(i < input_count_ ? inputs[i] : outputs[i - input_count_]));
    if (!operand.extent.empty() && distance < operand.extent.end &&
        distance > operand.extent.begin - static_cast<Index>(needed))
      contract_.refuse("the workspace shares memory with {}, but must be apart from it",
                       operand.name);
  }
}

void Operands::check_reachable(Plan::Inputs inputs, Plan::Outputs outputs,
                               const void* workspace) const {
  const auto expect = [&](std::string_view name, const void* address) {
    if (!cuda::can_reach(address))
      contract_.refuse("{} is at {}, but must be in memory that GPU {} can reach", name, address,
                       cuda::current_device());
  };
  for (std::size_t i = 0; i < operands_.size(); ++i) {
    if (!operands_[i].extent.empty() && operands_[i].layout.device == Device::cuda)
      expect(operands_[i].name, i < input_count_ ? inputs[i] : outputs[i - input_count_]);
  }
  if (workspace != nullptr) expect("the workspace", workspace);
}

[[gnu::noinline]] void Operands::check_apart(const Operand& output, const Operand& other,
                                             Index distance, bool may_coincide) const {
  if (may_coincide && distance == 0 && coincide(output.layout, other.layout)) return;
  if (const Overlap found = overlap(output.layout, other.layout, distance); found != Overlap::no) {
    contract_.refuse(
        "{0} {1} {2}, but must be apart from it{3} ({0} is {4}; {2} is {5}, and starts {6} bytes "
        "{7})",
        output.name, describe(found), other.name, may_coincide ? " or exactly the same view" : "",
        to_string(output.layout), to_string(other.layout), std::abs(distance),
        distance < 0 ? "earlier" : "later");
  }
}

}  // namespace foothill
