#include "acl/descriptors/first_phase.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <deque>
#include <limits>
#include <map>
#include <string>

#include "acl/runtime/chip.h"
#include "acl/runtime/dtypes.h"

namespace foothill::aclnn {
namespace {

using acl::Failure;

bool is_plain(aclFormat format) {
  constexpr std::array kPlain{ACL_FORMAT_ND,    ACL_FORMAT_UNDEFINED, ACL_FORMAT_NCHW,
                              ACL_FORMAT_NHWC,  ACL_FORMAT_HWCN,      ACL_FORMAT_NDHWC,
                              ACL_FORMAT_NCDHW, ACL_FORMAT_NC,        ACL_FORMAT_NCL};
  return std::ranges::contains(kPlain, format);
}

void read_layout(const acl::TensorFields& tensor, std::string_view name, Layout& layout) {
  const DType dtype = acl::to_dtype(tensor.dtype);
  if (dtype == DType::none) {
    throw Failure(ACLNN_ERR_PARAM_INVALID,
                  "{} has aclDataType {}, which no operator takes: strings, UINT1 and the "
                  "microscaling floats are not offered",
                  name, static_cast<int>(tensor.dtype));
  }
  if (!is_plain(tensor.format)) {
    throw Failure(ACLNN_ERR_PARAM_INVALID,
                  "{} has aclFormat {}, but must have ND or another untiled one", name,
                  static_cast<int>(tensor.format));
  }
  if (tensor.shape.size() > kMaxRank) {
    throw Failure(ACLNN_ERR_PARAM_INVALID, "{} has rank {}, but may have at most {}", name,
                  tensor.shape.size(), kMaxRank);
  }
  layout.dtype = dtype;
  layout.device = acl::chip().backend.device();
  layout.shape.assign(tensor.shape);
  layout.strides.assign(tensor.strides);
}

std::int64_t offset_in_bytes(std::int64_t offset, DType dtype, std::string_view name) {
  if (offset == 0) return 0;
  if (offset < 0 || offset > std::int64_t{1} << 52 || offset * bits(dtype) % 8 != 0) {
    throw Failure(ACLNN_ERR_PARAM_INVALID, "{} has offset {}, but must have 0 to 2^52{}", name,
                  offset, dtype == DType::i4 ? ", and for INT4 an even one" : "");
  }
  return offset * bits(dtype) / 8;
}

template <class T>
T read(const acl::Scalar& scalar) {
  T value{};
  std::memcpy(&value, scalar.bytes.data(), sizeof value);
  return value;
}

float widen_f16(aclFloat16 half) {
  const float finite = aclFloat16ToFloat(half);
  if (std::abs(finite) < 65536) return finite;
  return finite * (std::abs(finite) == 65536 ? std::numeric_limits<float>::infinity()
                                             : std::numeric_limits<float>::quiet_NaN());
}

template <class Visit>
void for_each_tensor(const Parameters& parameters, const Visit& visit) {
  std::size_t i = 0;
  for (const TensorArgument& argument : parameters.inputs) visit(argument, i++);
  for (const TensorArgument& argument : parameters.outputs) visit(argument, i++);
}

/// For example "params[3]". It lasts for ever, since an allocation remembers who wrote it. Needs
/// the Lock.
std::string_view member_name(std::string_view list, std::size_t member) {
  static auto& names = *new std::map<std::string_view, std::deque<std::string>>;
  std::deque<std::string>& own = names[list];
  while (own.size() <= member) own.push_back(fmt::format("{}[{}]", list, own.size()));
  return own[member];
}

}  // namespace

FirstPhase::FirstPhase(std::string_view entry, const Parameters& parameters,
                       std::uint64_t* workspace_size, aclOpExecutor** executor)
    : entry_(entry), parameters_(parameters), workspace_size_(workspace_size), executor_(executor) {
  const auto refuse_null = [](const void* pointer, std::string_view name) {
    if (pointer == nullptr)
      throw Failure(ACLNN_ERR_PARAM_NULLPTR, "{} is null, but is required", name);
  };
  for_each_tensor(parameters, [&](const TensorArgument& argument, std::size_t) {
    if (!argument.name.empty() && argument.need == Need::required)
      refuse_null(argument.list ? static_cast<const void*>(*argument.list) : argument.handle,
                  argument.name);
  });
  for (const OtherArgument& other : parameters.others) refuse_null(other.pointer, other.name);
  refuse_null(workspace_size, "workspaceSize");
  refuse_null(static_cast<void*>(executor), "executor");

  layouts_.all.reserve(parameters.inputs.size() + parameters.outputs.size());
  bindings_.reserve(layouts_.all.capacity());
  const acl::Lock lock;
  for_each_tensor(parameters, [&](const TensorArgument& argument, std::size_t i) {
    if (!argument.list) {
      add(argument.name, argument.is_used ? argument.handle : nullptr, nullptr);
      bindings_.back().descriptor = argument.handle;
      bindings_.back().position =
          std::ranges::find(parameters.order, argument.name) - parameters.order.begin();
    } else if (*argument.list != nullptr) {
      const auto& members = acl::lookup<acl::TensorList>(*argument.list, argument.name).values;
      for (std::size_t member = 0; member < members.size(); ++member)
        add(member_name(argument.name, member), members[member], *argument.list);
    }
    layouts_.starts.at(i + 1) = bindings_.size();
  });
}

void FirstPhase::add(std::string_view name, const aclTensor* handle, const aclTensorList* list) {
  Layout& layout = layouts_.all.emplace_back();
  bindings_.push_back({name, handle, list});
  if (handle == nullptr) return;
  const auto& tensor = acl::lookup<acl::TensorDescriptor>(handle, name);
  read_layout(tensor, name, layout);
  bindings_.back().data = tensor.data;
  bindings_.back().offset_bytes = offset_in_bytes(tensor.offset, layout.dtype, name);
}

void FirstPhase::finish(const Plan& plan) {
  const std::uint64_t workspace_bytes = plan.workspace_bytes();
  auto executor = std::make_shared<acl::Executor>(entry_, plan, std::move(bindings_),
                                                  layouts_.starts.at(parameters_.inputs.size()));
  executor->check_addresses();
  const acl::Lock lock;
  *executor_ = static_cast<aclOpExecutor*>(acl::add_handle(std::move(executor)));
  *workspace_size_ = workspace_bytes;
}

void FirstPhase::explain(const Error& error) const {
  const std::string_view message = error.what();
  std::vector<std::string> key;
  const auto add_to_key = [&](const auto& argument) {
    const auto mentions = [&](char after) {
      return message.find(fmt::format(" {}{}", argument.core_name, after)) !=
             std::string_view::npos;
    };
    if (!argument.core_name.empty() && (mentions(' ') || mentions('['))) {
      key.push_back(fmt::format("{} is the argument {}", argument.core_name, argument.name));
    }
  };
  std::ranges::for_each(parameters_.inputs, add_to_key);
  std::ranges::for_each(parameters_.outputs, add_to_key);
  std::ranges::for_each(parameters_.others, add_to_key);
  if (key.empty()) throw error;
  throw Error(error.kind(), fmt::format("{}; {}", message, fmt::join(key, ", ")));
}

long double to_number(const aclScalar* scalar, std::string_view argument) {
  const acl::Lock lock;
  const auto& value = acl::lookup<acl::Scalar>(scalar, argument);
  switch (value.dtype) {
    case ACL_FLOAT: return read<float>(value);
    case ACL_DOUBLE: return read<double>(value);
    case ACL_FLOAT16: return widen_f16(read<aclFloat16>(value));
    case ACL_BF16: return std::bit_cast<float>(std::uint32_t{read<std::uint16_t>(value)} << 16);
    case ACL_BOOL: return read<std::uint8_t>(value) != 0 ? 1 : 0;
    case ACL_INT8: return read<std::int8_t>(value);
    case ACL_INT16: return read<std::int16_t>(value);
    case ACL_INT32: return read<std::int32_t>(value);
    case ACL_INT64: return read<std::int64_t>(value);
    // The bytes beyond a narrow value are zero.
    case ACL_UINT8:
    case ACL_UINT16:
    case ACL_UINT32:
    case ACL_UINT64: return read<std::uint64_t>(value);
    default:
      throw Failure(
          ACLNN_ERR_PARAM_INVALID,
          "{} has aclDataType {}, but must be a float of 16 bits or more, an integer or a bool",
          argument, static_cast<int>(value.dtype));
  }
}

std::vector<std::int64_t> to_ints(const aclIntArray* array, std::string_view argument) {
  const acl::Lock lock;
  return acl::lookup<acl::IntArray>(array, argument).values;
}

}  // namespace foothill::aclnn
