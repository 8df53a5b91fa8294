#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "acl/runtime/handles.h"
#include "aclnn/acl_meta.h"
#include "aclnn/opdev/op_errno.h"

namespace foothill::acl {

/// Exactly what aclCreateTensor was given. Operators check it.
struct TensorFields {
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> strides;
  std::vector<std::int64_t> storage_shape;
  aclDataType dtype = ACL_DT_UNDEFINED;
  aclFormat format = ACL_FORMAT_ND;
  std::int64_t offset = 0;
  void* data = nullptr;
};

struct FOOTHILL_API TensorDescriptor : Object, TensorFields {
  static const HandleType kType;
};

struct FOOTHILL_API Scalar : Object {
  static const HandleType kType;

  aclDataType dtype = ACL_DT_UNDEFINED;
  std::array<std::byte, 16> bytes{};
};

template <class T>
struct FOOTHILL_API Array : Object {
  static const HandleType kType;

  std::vector<T> values;
};

using IntArray = Array<std::int64_t>;
using FloatArray = Array<float>;
using BoolArray = Array<bool>;
using TensorList = Array<const aclTensor*>;
template <>
FOOTHILL_API const HandleType IntArray::kType;
template <>
FOOTHILL_API const HandleType FloatArray::kType;
template <>
FOOTHILL_API const HandleType BoolArray::kType;
template <>
FOOTHILL_API const HandleType TensorList::kType;

/// As lookup(), with aclnn's status for null.
template <class T>
T& descriptor(const void* handle, std::string_view argument,
              int null_status = ACLNN_ERR_PARAM_NULLPTR) {
  if (handle == nullptr) throw Failure(null_status, "{} is null, but is required", argument);
  return lookup<T>(handle, argument);
}

}  // namespace foothill::acl
