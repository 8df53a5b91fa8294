#include "support/ascend.h"

#include <map>

#include "acl/descriptors/descriptors.h"

namespace foothill::testing {

void require_success(int status) {
  if (status != ACL_SUCCESS)
    throw std::runtime_error(std::to_string(status) + ": " + aclGetRecentErrMsg());
}

void use_device() {
  thread_local const int status = aclrtSetDevice(0);
  require_success(status);
}

std::shared_ptr<std::byte> device_memory(std::size_t bytes) {
  use_device();
  void* memory = nullptr;
  require_success(aclrtMalloc(&memory, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
  return {static_cast<std::byte*>(memory), aclrtFree};
}

std::shared_ptr<aclTensor> describe(const Tensor& tensor) {
  using enum DType;
  // By number, to hold the header to the numbers that programs were compiled with.
  static const std::map<DType, int> numbers{
      {f32, 0},   {f16, 1}, {i8, 2},   {i32, 3},   {u8, 4},       {i16, 6},     {u16, 7},
      {u32, 8},   {i64, 9}, {u64, 10}, {f64, 11},  {boolean, 12}, {c64, 16},    {c128, 17},
      {bf16, 27}, {i4, 29}, {c32, 33}, {hif8, 34}, {f8_e5m2, 35}, {f8_e4m3, 36}};
  if (!tensor.present()) return nullptr;
  const Shape& shape = tensor.shape;
  return {aclCreateTensor(
              shape.begin(), shape.rank(), static_cast<aclDataType>(numbers.at(tensor.dtype)),
              tensor.strides.begin(), 0, ACL_FORMAT_ND, shape.begin(), shape.rank(), tensor.data),
          aclDestroyTensor};
}

std::shared_ptr<aclScalar> describe(double scalar) {
  return {aclCreateScalar(&scalar, ACL_DOUBLE), aclDestroyScalar};
}

std::shared_ptr<aclIntArray> describe(const std::vector<std::int64_t>& values) {
  return {aclCreateIntArray(values.data(), values.size()), aclDestroyIntArray};
}

std::shared_ptr<aclTensorList> list_of(std::span<aclTensor* const> tensors) {
  const auto copy = [](const aclTensor* tensor) {
    const acl::Lock lock;
    const acl::TensorFields& fields = acl::lookup<acl::TensorDescriptor>(tensor, "tensor");
    return aclCreateTensor(fields.shape.data(), fields.shape.size(), fields.dtype,
                           fields.strides.data(), fields.offset, fields.format,
                           fields.storage_shape.data(), fields.storage_shape.size(), fields.data);
  };
  std::vector<const aclTensor*> members;
  for (const aclTensor* tensor : tensors)
    members.push_back(tensor == nullptr ? nullptr : copy(tensor));
  return {aclCreateTensorList(members.data(), members.size()), aclDestroyTensorList};
}

}  // namespace foothill::testing
