#include "ascendc/host/helpers.h"

#include <fmt/ranges.h>

#include <cerrno>
#include <cstring>

#include "ascendc/host/logging.h"
#include "host/dtypes.h"

errno_t memset_s(void* to, std::size_t capacity, int byte, std::size_t count) {
  if (to == nullptr) return EINVAL;
  if (count > capacity) return ERANGE;
  std::memset(to, byte, count);
  return EOK;
}

errno_t memcpy_s(void* to, std::size_t capacity, const void* from, std::size_t count) {
  if (to == nullptr || from == nullptr) return EINVAL;
  if (count > capacity) return ERANGE;
  std::memmove(to, from, count);
  return EOK;
}

namespace ge {

int GetSizeByDataType(DataType type) {
  const int bits = foothill::bits(foothill::kit::names_of(type).dtype);
  return bits < 8 ? -1 : bits / 8;
}

bool TypeUtils::GetDataTypeLength(DataType type, std::uint32_t& bytes) {
  const int size = GetSizeByDataType(type);
  if (size > 0) bytes = size;
  return size > 0;
}

std::string TypeUtils::DataTypeToSerialString(DataType type) {
  return std::string(foothill::kit::names_of(type).constant);
}

std::string TypeUtils::FormatToSerialString(Format format) {
  switch (format) {
    case FORMAT_NCHW: return "NCHW";
    case FORMAT_NHWC: return "NHWC";
    case FORMAT_ND: return "ND";
    case FORMAT_NC1HWC0: return "NC1HWC0";
    case FORMAT_FRACTAL_Z: return "FRACTAL_Z";
    case FORMAT_HWCN: return "HWCN";
    case FORMAT_NDHWC: return "NDHWC";
    case FORMAT_FRACTAL_NZ: return "FRACTAL_NZ";
    case FORMAT_NCDHW: return "NCDHW";
    case FORMAT_NCL: return "NCL";
  }
  return std::to_string(format);
}

}  // namespace ge

namespace Ops::Base {
namespace {

ge::graphStatus give_outputs(gert::InferShapeContext& context, const gert::Shape& shape) {
  for (std::size_t i = 0; i < context.GetComputeNodeOutputNum(); ++i) {
    if (gert::Shape* const output = context.GetOutputShape(i)) *output = shape;
  }
  return ge::GRAPH_SUCCESS;
}

}  // namespace

const gert::Shape& EnsureNotScalar(const gert::Shape& shape) {
  static const gert::Shape one{1};
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): projects expect this signature.
  return shape.IsScalar() ? one : shape;
}

std::string ToString(const gert::Shape& shape) {
  return fmt::format("[{}]", fmt::join(shape, ", "));
}

ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context) {
  const gert::Shape* const first = context->GetInputShape(0);
  return first == nullptr ? ge::GRAPH_FAILED : give_outputs(*context, *first);
}

ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context) {
  const auto where = foothill::kit::Where::here("InferShape4Broadcast", 0);
  gert::Shape all;
  for (std::size_t i = 0; i < context->GetComputeNodeInputNum(); ++i) {
    if (context->GetInputShape(i) == nullptr) continue;
    gert::Shape shorter = *context->GetInputShape(i);
    if (IsUnknownRank(shorter)) return give_outputs(*context, shorter);
    if (shorter.GetDimNum() > all.GetDimNum()) std::swap(shorter, all);
    for (std::size_t axis = all.GetDimNum() - shorter.GetDimNum(); const auto length : shorter) {
      std::int64_t& both = all[axis++];
      if (length == 1 || length == both) continue;
      if (both != 1 && both >= 0 && length >= 0) {
        log(foothill::kit::Level::error, where, "input %zu does not broadcast with those before it",
            i);
        return ge::GRAPH_FAILED;
      }
      if (both == 1 || both < 0) both = length;
    }
  }
  return give_outputs(*context, all);
}

}  // namespace Ops::Base
