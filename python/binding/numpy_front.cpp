#include <nanobind/ndarray.h>

#include <map>

#include "front.h"

#define NPY_NO_DEPRECATED_API NPY_1_23_API_VERSION
#include <numpy/arrayobject.h>

namespace foothill::python {
namespace {

PyArrayObject* as_array(nb::handle object) {
  return reinterpret_cast<PyArrayObject*>(object.ptr());
}

nb::object checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

DType dlpack_dtype(nb::dlpack::dtype dtype) {
  // The kinds of DLDataTypeCode, by their numbers.
  static const std::map<int, std::string_view> kinds{
      {0, "int"}, {1, "uint"}, {2, "float"}, {4, "bfloat"}, {5, "complex"}};
  static const std::map<int, DType> whole{
      {6, DType::boolean}, {10, DType::f8_e4m3}, {12, DType::f8_e5m2}};
  if (dtype.lanes != 1) return DType::none;
  if (whole.contains(dtype.code)) return whole.at(dtype.code);
  return kinds.contains(dtype.code)
             ? dtype_named(fmt::format("{}{}", kinds.at(dtype.code), dtype.bits))
             : DType::none;
}

/// DLPack would lose a tensor's gradient and pending negation, and a write would go unrecorded.
void check_torch_tensor(nb::handle object, const Argument& argument, Use use) {
  const nb::handle torch = PyDict_GetItemString(PyImport_GetModuleDict(), "torch");
  if (!torch.is_valid() || !nb::hasattr(torch, "Tensor") ||
      !nb::isinstance(object, torch.attr("Tensor")))
    return;
  const auto refuse = [&](std::string_view fault) {
    argument.refuse(Error::Kind::dtype, "is a torch.Tensor{}: use foothill.torch", fault);
  };
  if (use == Use::write) refuse(", but must be a NumPy array");
  if (nb::cast<bool>(object.attr("requires_grad")))
    refuse(" that requires a gradient, but must not be");
  if (nb::cast<bool>(object.attr("is_neg")()) || nb::cast<bool>(object.attr("is_conj")()))
    refuse(" that is a negated or conjugated view, but must be a plain one");
}

template <class... Access>
void view_dlpack(nb::handle object, const Argument& argument, Array& array) {
  nb::ndarray<nb::device::cpu, Access...> tensor;
  if (!nb::try_cast(object, tensor, false)) {
    object.attr("__dlpack__")();  // Its own error says the most, if it has one.
    argument.refuse(Error::Kind::value,
                    "has type {}, and is not in CPU memory, or is read-only and would be written",
                    nb::inst_name(object).c_str());
  }
  const DType dtype = dlpack_dtype(tensor.dtype());
  if (dtype == DType::none) argument.refuse_dtype(nb::getattr(object, "dtype", nb::none()));
  argument.check_rank(static_cast<std::int64_t>(tensor.ndim()));
  array.object = nb::borrow(object);
  array.view = {const_cast<void*>(static_cast<const void*>(tensor.data())), dtype,
                Shape(std::span(tensor.shape_ptr(), tensor.ndim())),
                Strides(std::span(tensor.stride_ptr(), tensor.ndim()))};
  array.loan = nb::capsule(new auto(std::move(tensor)), [](void* held) noexcept {
    delete static_cast<decltype(tensor)*>(held);
  });
}

class NumpyFront final : public Front {
 public:
  NumpyFront() {
    if (_import_array() < 0) throw nb::python_error();
    nb::module_::import_(
        "ml_dtypes");  // It teaches NumPy the names of bfloat16 and the FP8 formats.
    for (const auto& [dtype, name] : kDTypeNames) {
      PyArray_Descr* descriptor = nullptr;
      if (dtype == DType::c32) continue;
      if (PyArray_DescrConverter(nb::str(name).ptr(), &descriptor) == 0) throw nb::python_error();
      descriptors_[dtype] = descriptor;
    }
  }

  void view(nb::handle object, const Argument& argument, Use use, Array& array) const override {
    if (PyArray_Check(object.ptr())) {
      if (!PyArray_CheckExact(object.ptr()) && nb::hasattr(object, "mask")) {
        argument.refuse(Error::Kind::dtype,
                        "is a masked array, but must be a plain one, since the mask would be lost");
      }
      array.object = nb::borrow(object);
    } else if (nb::hasattr(object, "__dlpack__")) {
      check_torch_tensor(object, argument, use);
      return use == Use::read ? view_dlpack<nb::ro>(object, argument, array)
                              : view_dlpack<>(object, argument, array);
    } else if (use == Use::read) {
      array.object = checked(PyArray_FROM_O(object.ptr()));
    } else {
      argument.refuse_type(object, "an array");
    }

    argument.check_rank(PyArray_NDIM(as_array(array.object)));
    const DType dtype = dtype_of(array.object);
    if (dtype == DType::none) argument.refuse_dtype(array.object.attr("dtype"));
    if (use == Use::write && (!PyArray_ISWRITEABLE(as_array(object)) || !is_native(object))) {
      argument.refuse(Error::Kind::value,
                      "is read-only, byte-swapped or misaligned, but must be none of these");
    }
    if (!is_native(array.object))
      array.object = array.object.attr("astype")(descriptor_object(dtype));
    describe(dtype, array);
  }

  void allocate(const TensorSpec& spec, const Array* model, Array& array) const override {
    if (!descriptors_.contains(spec.dtype))
      throw nb::type_error("NumPy has no complex32 in which to return the result");
    auto* const descriptor =
        reinterpret_cast<PyArray_Descr*>(descriptor_object(spec.dtype).release().ptr());
    array.object =
        checked(model != nullptr && PyArray_Check(model->object.ptr())
                    ? PyArray_NewLikeArray(as_array(model->object), NPY_KEEPORDER, descriptor, 0)
                    : PyArray_Empty(spec.shape.rank(), spec.shape.begin(), descriptor, 0));
    describe(spec.dtype, array);
  }

 private:
  nb::object descriptor_object(DType dtype) const {
    return nb::borrow(reinterpret_cast<PyObject*>(descriptors_.at(dtype)));
  }

  DType dtype_of(nb::handle object) const {
    const int number = PyArray_TYPE(as_array(object));
    for (const auto& [dtype, descriptor] : descriptors_) {
      if (descriptor->type_num == number) return dtype;
    }
    // long long is int64 too, under another number.
    return number == NPY_LONGLONG ? DType::i64
                                  : (number == NPY_ULONGLONG ? DType::u64 : DType::none);
  }

  /// A field of a packed record, or an array from another machine, may not be.
  static bool is_native(nb::handle object) {
    PyArrayObject* const source = as_array(object);
    bool whole_strides = true;
    for (int axis = 0; axis < PyArray_NDIM(source); ++axis) {
      whole_strides =
          whole_strides && (PyArray_STRIDE(source, axis) & (PyArray_ITEMSIZE(source) - 1)) == 0;
    }
    return whole_strides && PyArray_ISALIGNED(source) && PyArray_ISNOTSWAPPED(source);
  }

  static void describe(DType dtype, Array& array) {
    PyArrayObject* const source = as_array(array.object);
    array.view.data = PyArray_DATA(source);
    array.view.dtype = dtype;
    for (int axis = 0; axis < PyArray_NDIM(source); ++axis) {
      array.view.shape.push_back(PyArray_DIM(source, axis));
      array.view.strides.push_back(PyArray_STRIDE(source, axis) / PyArray_ITEMSIZE(source));
    }
  }

  std::map<DType, PyArray_Descr*> descriptors_;  // Owned for the life of the process.
};

}  // namespace

const Front& numpy_front() {
  static const NumpyFront front;
  return front;
}

}  // namespace foothill::python
