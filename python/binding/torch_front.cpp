#include <algorithm>

#include "front.h"
#include "torch_library.h"

namespace foothill::python {
namespace {

/// An object that is kept for the life of the process.
nb::handle keep(nb::object object) { return object.release(); }

nb::handle interned(const char* name) { return PyUnicode_InternFromString(name); }

bool is_true(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  const nb::object owned = nb::steal(result);
  return result != Py_False && PyObject_IsTrue(result) > 0;
}

/// How a call can run.
enum Route : std::uint8_t {
  kDirect,      ///< Straight on the kernel.
  kAutograd,    ///< The same, inside an autograd.Function.
  kDispatcher,  ///< Something in PyTorch has to see it.
};

class TorchFront final : public Front {
 public:
  TorchFront(const nb::module_& torch, bool direct_only)
      : direct_only_(direct_only),
        library_(torch),
        torch_(keep(torch)),
        tensor_type_(keep(torch.attr("Tensor"))),
        parameter_type_(keep(torch.attr("nn").attr("Parameter"))),
        empty_like_(keep(torch.attr("empty_like"))),
        fp32_precision_(keep(torch.attr("_C").attr("_get_fp32_precision_getter"))),
        increment_version_(keep(torch.attr("autograd").attr("graph").attr("increment_version"))),
        forward_ad_(keep(torch.attr("autograd").attr("forward_ad").attr("__dict__"))) {
    const nb::object internals = torch.attr("_C");
    for (const char* name : {"_is_torch_function_mode_enabled", "_len_torch_dispatch_stack",
                             "_are_functorch_transforms_active", "_is_tracing"}) {
      watchers_.push_back(keep(internals.attr(name)));
    }
  }

  void view(nb::handle object, const Argument& argument, Use use, Array& array) const override {
    if (!is_tensor(object)) argument.refuse_type(object, "a torch.Tensor");
    array.object = nb::borrow(object);
    const bool is_plain = library_.describe(argument, use, array);
    if (use == Use::write) {
      if (is_true(PyObject_CallMethodNoArgs(object.ptr(), is_inference_.ptr())) &&
          !nb::cast<bool>(torch_.attr("is_inference_mode_enabled")()))
        argument.refuse(Error::Kind::value,
                        "is an inference tensor, but must not be outside inference_mode");
    } else if (array.view.data == nullptr && nb::cast<bool>(object.attr("_is_zerotensor")())) {
      // Autograd gives a gradient that it knows to be zero no memory.
      array.object = torch_.attr("zeros_like")(object);
      library_.describe(argument, use, array);
      return;
    }
    if (is_plain) return;
    if (use == Use::write)
      argument.refuse(Error::Kind::value,
                      "is a negated or conjugated view, but must be a plain one");
    array.object = object.attr("resolve_conj")().attr("resolve_neg")();
    library_.describe(argument, use, array);
  }

  void allocate(const TensorSpec& spec, const Array* model, Array& array) const override {
    static_cast<Layout&>(array.view) = spec;
    array.place_on(array.gpu);
    if (model == nullptr || model->view.strides == array.view.strides ||
        model->view.dtype != spec.dtype) {
      library_.allocate(array);
    } else {
      array.object = empty_like_(model->object);
      library_.describe({}, Use::write, array);
    }
    if (array.gpu != kNoGpu) return;
    std::int64_t bytes = bits(spec.dtype) / 8;
    for (const std::int64_t length : spec.shape) bytes *= length;
    prefer_huge_pages(array.view.data, static_cast<std::size_t>(bytes));
  }

  bool accepts(Objects arguments) const override {
    return !direct_only_ || route(arguments) == kDirect;
  }
  bool defers(Objects arguments) const override {
    return direct_only_ && needs_dispatcher(arguments);
  }
  void before_run_on_cpu() const override { library_.apply_thread_count(); }
  cuda::Stream current_stream(int gpu) const override { return library_.current_stream(gpu); }

  /// Both of PyTorch's interfaces set this value, and `allow_tf32` throws once they are mixed.
  bool allows_tf32() const override { return fp32_precision_(cuda_, matmul_).equal(tf32_); }

  void copy_to_cpu(const Argument& argument, Array& array) const override {
    view(array.object.attr("cpu")(), argument, Use::read, array);
  }

  void after_write(nb::handle object) const override { increment_version_(object); }

  bool serves_gpu(int gpu) const { return library_.serves_gpu(gpu); }

  /// Arguments that are not tensors are passed over. A tuple or list is looked into.
  Route route(Objects arguments) const {
    const auto watches = [](nb::handle watcher) {
      return is_true(PyObject_CallNoArgs(watcher.ptr()));
    };
    if (std::ranges::any_of(watchers_, watches) || nb::cast<int>(forward_ad_[current_level_]) >= 0)
      return kDispatcher;
    const bool grad_enabled = library_.grad_enabled();
    Route furthest = kDirect;
    for (PyObject* const argument : arguments) {
      if (!PyTuple_Check(argument) && !PyList_Check(argument)) {
        furthest = std::max(furthest, route_of(argument, grad_enabled));
        continue;
      }
      for (Py_ssize_t i = 0; i < PySequence_Fast_GET_SIZE(argument); ++i)
        furthest =
            std::max(furthest, route_of(PySequence_Fast_GET_ITEM(argument, i), grad_enabled));
    }
    return furthest;
  }

  /// What `route` misses, since looking would slow every call and the kernels refuse it anyway:
  /// a wrapper such as a batched gradient, and two dtypes that autocast may promote.
  bool needs_dispatcher(Objects arguments) const {
    const auto is_wrapper = [&](nb::handle object) {
      return is_tensor(object) && !library_.has_storage(object) &&
             object.attr("layout").is(torch_.attr("strided"));
    };
    if (std::ranges::any_of(arguments, is_wrapper)) return true;
    return arguments.size() >= 2 && is_tensor(arguments[0]) && is_tensor(arguments[1]) &&
           !nb::getattr(arguments[0], dtype_).is(nb::getattr(arguments[1], dtype_)) &&
           nb::cast<bool>(
               torch_.attr("is_autocast_enabled")(library_.is_cuda(arguments[0]) ? "cuda" : "cpu"));
  }

 private:
  bool is_tensor(nb::handle object) const {
    return PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(tensor_type_.ptr()));
  }

  Route route_of(nb::handle object, bool grad_enabled) const {
    if (!object.type().is(tensor_type_) && !object.type().is(parameter_type_)) {
      // A subclass, or the like of one, is written in Python.
      const bool built_in = PyType_HasFeature(Py_TYPE(object.ptr()), Py_TPFLAGS_HEAPTYPE) == 0;
      return !built_in && nb::hasattr(object.type(), torch_function_) ? kDispatcher : kDirect;
    }
    if (!library_.serves(object)) return kDispatcher;
    return grad_enabled && is_true(PyObject_GetAttr(object.ptr(), requires_grad_.ptr())) ? kAutograd
                                                                                         : kDirect;
  }

  bool direct_only_;
  TorchLibrary library_;
  nb::handle torch_;
  nb::handle tensor_type_;
  nb::handle parameter_type_;
  nb::handle empty_like_;
  nb::handle fp32_precision_;
  nb::handle increment_version_;
  nb::handle forward_ad_;
  std::vector<nb::handle> watchers_;  // Each says whether something wants to see every operator.
  nb::handle current_level_ = interned("_current_level");
  nb::handle cuda_ = interned("cuda");
  nb::handle matmul_ = interned("matmul");
  nb::handle tf32_ = interned("tf32");
  nb::handle dtype_ = interned("dtype");
  nb::handle is_inference_ = interned("is_inference");
  nb::handle requires_grad_ = interned("requires_grad");
  nb::handle torch_function_ = interned("__torch_function__");
};

template <bool DirectOnly>
const TorchFront& torch_front() {
  static const TorchFront front(nb::module_::import_("torch"), DirectOnly);
  return front;
}

// Written against Python's own interface, since a variadic nanobind function would build a tuple.
PyObject* route(PyObject* /*module*/, PyObject* const* arguments, Py_ssize_t count) {
  try {
    const TorchFront& front = torch_front<true>();
    const Objects objects(arguments, static_cast<std::size_t>(count));
    const Route way = front.route(objects);
    return PyLong_FromLong(way != kDispatcher && front.needs_dispatcher(objects) ? kDispatcher
                                                                                 : way);
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

}  // namespace

void bind_torch(nb::module_& scope) {
  bind_operators(scope, torch_front<false>());
  bind_custom_call(scope, torch_front<false>());
  nb::module_ direct = scope.def_submodule("direct");
  bind_operators(direct, torch_front<true>());
  scope.def("serves_gpu", [](int gpu) { return torch_front<true>().serves_gpu(gpu); });
  static PyMethodDef definition{"route",
                                reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(route)),
                                METH_FASTCALL, nullptr};
  scope.attr("route") = nb::steal(PyCFunction_New(&definition, nullptr));
}

}  // namespace foothill::python
