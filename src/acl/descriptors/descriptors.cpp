#include "acl/descriptors/descriptors.h"

#include <algorithm>

#include "acl/runtime/chip.h"
#include "aclnn/aclnn_base.h"
#include "foothill/dims.h"

namespace foothill::acl {

using ScalarList = Array<const aclScalar*>;

constexpr std::string_view kMemberCause =
    "it was destroyed, perhaps with a list that owned it, or never created";
const HandleType TensorDescriptor::kType{"aclTensor", ACLNN_ERR_PARAM_INVALID, kMemberCause};
const HandleType Scalar::kType{"aclScalar", ACLNN_ERR_PARAM_INVALID, kMemberCause};
template <>
const HandleType IntArray::kType{"aclIntArray", ACLNN_ERR_PARAM_INVALID};
template <>
const HandleType FloatArray::kType{"aclFloatArray", ACLNN_ERR_PARAM_INVALID};
template <>
const HandleType BoolArray::kType{"aclBoolArray", ACLNN_ERR_PARAM_INVALID};
template <>
const HandleType TensorList::kType{"aclTensorList", ACLNN_ERR_PARAM_INVALID};
template <>
const HandleType ScalarList::kType{"aclScalarList", ACLNN_ERR_PARAM_INVALID};

namespace {

// A count beyond these is a negative number or garbage, and copying it would read far out of
// bounds.
constexpr std::uint64_t kMaxAxes = 64;
constexpr std::uint64_t kMaxArraySize = std::uint64_t{1} << 31;

template <class T>
std::vector<T> copy_of(const T* values, std::uint64_t count, std::string_view argument,
                       std::uint64_t most) {
  if (count == 0) return {};
  if (count > most)
    throw Failure(ACLNN_ERR_PARAM_INVALID, "{} has {} entries, but may have at most {}", argument,
                  count, most);
  required(values, argument, ACLNN_ERR_PARAM_NULLPTR);
  return std::vector<T>(values, values + count);
}

TensorFields tensor_fields(const int64_t* dims, uint64_t rank, aclDataType dtype,
                           const int64_t* strides, int64_t offset, aclFormat format,
                           const int64_t* storage_dims, uint64_t storage_rank, void* data) {
  TensorFields fields{copy_of(dims, rank, "viewDims", kMaxAxes),
                      {},
                      copy_of(storage_dims, storage_rank, "storageDims", kMaxAxes),
                      dtype,
                      format,
                      offset,
                      data};
  if (strides != nullptr) {
    fields.strides = copy_of(strides, rank, "stride", kMaxAxes);
  } else {
    fields.strides.resize(rank);
    fill_dense_strides(fields.shape, fields.strides);
  }
  return fields;
}

/// `fill` sets up a new T. The result is null on failure.
template <class Handle, class T, class Fill>
Handle* create(const char* call, const Fill& fill) {
  void* handle = nullptr;
  guarded(call, [&] {
    auto object = std::make_shared<T>();
    fill(*object);
    const Lock lock;
    handle = add_handle(std::move(object));
  });
  return static_cast<Handle*>(handle);
}

template <class Handle, class T>
Handle* create_array(const char* call, const T* values, std::uint64_t size) {
  return create<Handle, Array<T>>(call, [&](Array<T>& array) {
    array.values = copy_of(values, values == nullptr ? 0 : size, "value", kMaxArraySize);
  });
}

/// With a `Member`, T is a list, whose members go with it.
template <class T, class Member = void>
aclnnStatus destroy(const char* call, const void* handle) {
  if (handle == nullptr) return ACLNN_SUCCESS;
  return guarded(call, [&] {
    const Lock lock;
    [[maybe_unused]] const T& object = lookup<T>(handle, "the argument");
    if constexpr (!std::is_void_v<Member>) {
      for (const void* member : object.values) {
        if (try_lookup<Member>(member) != nullptr) remove_handle(member);
      }
    }
    remove_handle(handle);
  });
}

template <class Value>
aclnnStatus get_field(const char* call, const aclTensor* tensor, Value TensorFields::* field,
                      Value* result) {
  return guarded(call, [&] {
    const Lock lock;
    required(result, "the result", ACLNN_ERR_PARAM_NULLPTR) =
        descriptor<TensorDescriptor>(tensor, "tensor").*field;
  });
}

aclnnStatus get_dims(const char* call, const aclTensor* tensor,
                     std::vector<std::int64_t> TensorFields::* field, int64_t** dims,
                     uint64_t* count) {
  return guarded(call, [&] {
    int64_t*& dims_result = required(dims, "the result", ACLNN_ERR_PARAM_NULLPTR);
    uint64_t& count_result = required(count, "the count", ACLNN_ERR_PARAM_NULLPTR);
    const Lock lock;
    const std::vector<std::int64_t>& values = descriptor<TensorDescriptor>(tensor, "tensor").*field;
    dims_result = new int64_t[values.size()];
    count_result = values.size();
    std::ranges::copy(values, dims_result);
  });
}

template <class T>
aclnnStatus get_size(const char* call, const void* handle, uint64_t* size) {
  return guarded(call, [&] {
    const Lock lock;
    required(size, "size", ACLNN_ERR_PARAM_NULLPTR) =
        descriptor<T>(handle, "the argument").values.size();
  });
}

}  // namespace
}  // namespace foothill::acl

using namespace foothill::acl;

aclnnStatus aclnnInit(const char* configPath) {
  return guarded(__func__, [&] { check_setup(configPath); });
}

// The first phase keeps nothing but its executor, so there is nothing to release.
aclnnStatus aclnnFinalize() { return ACLNN_SUCCESS; }

aclTensor* aclCreateTensor(const int64_t* viewDims, uint64_t viewDimsNum, aclDataType dataType,
                           const int64_t* stride, int64_t offset, aclFormat format,
                           const int64_t* storageDims, uint64_t storageDimsNum, void* tensorData) {
  return create<aclTensor, TensorDescriptor>(__func__, [&](TensorFields& fields) {
    fields = tensor_fields(viewDims, viewDimsNum, dataType, stride, offset, format, storageDims,
                           storageDimsNum, tensorData);
  });
}

aclnnStatus aclInitTensor(aclTensor* tensor, const int64_t* viewDims, uint64_t viewDimsNum,
                          aclDataType dataType, const int64_t* stride, int64_t offset,
                          aclFormat format, const int64_t* storageDims, uint64_t storageDimsNum,
                          void* tensorData) {
  return guarded(__func__, [&] {
    const Lock lock;
    TensorFields& fields = descriptor<TensorDescriptor>(tensor, "tensor");
    fields = tensor_fields(viewDims, viewDimsNum, dataType, stride, offset, format, storageDims,
                           storageDimsNum, tensorData);
  });
}

aclScalar* aclCreateScalar(void* value, aclDataType dataType) {
  return create<aclScalar, Scalar>(__func__, [&](Scalar& scalar) {
    scalar.dtype = dataType;
    std::copy_n(&required(static_cast<const std::byte*>(value), "value"), aclDataTypeSize(dataType),
                scalar.bytes.begin());
  });
}

aclIntArray* aclCreateIntArray(const int64_t* value, uint64_t size) {
  return create_array<aclIntArray>(__func__, value, size);
}
aclFloatArray* aclCreateFloatArray(const float* value, uint64_t size) {
  return create_array<aclFloatArray>(__func__, value, size);
}
aclBoolArray* aclCreateBoolArray(const bool* value, uint64_t size) {
  return create_array<aclBoolArray>(__func__, value, size);
}
aclTensorList* aclCreateTensorList(const aclTensor* const* value, uint64_t size) {
  return create_array<aclTensorList>(__func__, value, size);
}
aclScalarList* aclCreateScalarList(const aclScalar* const* value, uint64_t size) {
  return create_array<aclScalarList>(__func__, value, size);
}

aclnnStatus aclDestroyTensor(const aclTensor* tensor) {
  return destroy<TensorDescriptor>(__func__, tensor);
}
aclnnStatus aclDestroyScalar(const aclScalar* scalar) { return destroy<Scalar>(__func__, scalar); }
aclnnStatus aclDestroyIntArray(const aclIntArray* array) {
  return destroy<IntArray>(__func__, array);
}
aclnnStatus aclDestroyFloatArray(const aclFloatArray* array) {
  return destroy<FloatArray>(__func__, array);
}
aclnnStatus aclDestroyBoolArray(const aclBoolArray* array) {
  return destroy<BoolArray>(__func__, array);
}
aclnnStatus aclDestroyTensorList(const aclTensorList* list) {
  return destroy<TensorList, TensorDescriptor>(__func__, list);
}
aclnnStatus aclDestroyScalarList(const aclScalarList* list) {
  return destroy<ScalarList, Scalar>(__func__, list);
}

aclnnStatus aclGetViewShape(const aclTensor* tensor, int64_t** viewDims, uint64_t* viewDimsNum) {
  return get_dims(__func__, tensor, &TensorFields::shape, viewDims, viewDimsNum);
}
aclnnStatus aclGetViewStrides(const aclTensor* tensor, int64_t** strides, uint64_t* stridesNum) {
  return get_dims(__func__, tensor, &TensorFields::strides, strides, stridesNum);
}
aclnnStatus aclGetStorageShape(const aclTensor* tensor, int64_t** storageDims,
                               uint64_t* storageDimsNum) {
  return get_dims(__func__, tensor, &TensorFields::storage_shape, storageDims, storageDimsNum);
}
aclnnStatus aclGetViewOffset(const aclTensor* tensor, int64_t* offset) {
  return get_field(__func__, tensor, &TensorFields::offset, offset);
}
aclnnStatus aclGetFormat(const aclTensor* tensor, aclFormat* format) {
  return get_field(__func__, tensor, &TensorFields::format, format);
}
aclnnStatus aclGetDataType(const aclTensor* tensor, aclDataType* dataType) {
  return get_field(__func__, tensor, &TensorFields::dtype, dataType);
}
aclnnStatus aclGetRawTensorAddr(const aclTensor* tensor, void** addr) {
  return get_field(__func__, tensor, &TensorFields::data, addr);
}

aclnnStatus aclSetRawTensorAddr(aclTensor* tensor, void* addr) {
  return guarded(__func__, [&] {
    const Lock lock;
    descriptor<TensorDescriptor>(tensor, "tensor").data = addr;
  });
}

aclnnStatus aclGetIntArraySize(const aclIntArray* array, uint64_t* size) {
  return get_size<IntArray>(__func__, array, size);
}
aclnnStatus aclGetFloatArraySize(const aclFloatArray* array, uint64_t* size) {
  return get_size<FloatArray>(__func__, array, size);
}
aclnnStatus aclGetBoolArraySize(const aclBoolArray* array, uint64_t* size) {
  return get_size<BoolArray>(__func__, array, size);
}
aclnnStatus aclGetTensorListSize(const aclTensorList* list, uint64_t* size) {
  return get_size<TensorList>(__func__, list, size);
}
aclnnStatus aclGetScalarListSize(const aclScalarList* list, uint64_t* size) {
  return get_size<ScalarList>(__func__, list, size);
}
