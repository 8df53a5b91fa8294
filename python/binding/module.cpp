#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "front.h"

namespace foothill::python {
namespace {

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    PyErr_SetString(error.kind() == Error::Kind::value ? PyExc_ValueError : PyExc_TypeError,
                    error.what());
  }
}

void bind_all(nb::module_& root) {
  nb::register_exception_translator(translate);

  nb::module_ numpy = root.def_submodule("numpy");
  bind_operators(numpy, numpy_front());
  bind_custom_call(numpy, numpy_front());
  nb::module_ infer = root.def_submodule("infer");
  bind_operators(infer, spec_front());
  root.def("load_torch", [parent = nb::handle(root)] {
    nb::module_ torch = nb::borrow<nb::module_>(parent).def_submodule("torch");
    if (!nb::hasattr(torch, "route")) bind_torch(torch);
    return torch;
  });

  bind_gru_stream(root);
  bind_custom_operator(root);

  root.attr("MAX_RANK") = kMaxRank;
  root.attr("MHC_MAX_STREAMS") = kMhcMaxStreams;
  root.def("cuda_is_built", cuda::is_built, "Whether this build has the CUDA back end.");
  root.def("cuda_device_count", cuda::device_count,
           "The number of GPUs: zero without the CUDA back end, a driver or a GPU.");
  root.def("num_threads", cpu::num_threads,
           "The threads that a large call from this thread would use.");
  root.def("set_num_threads", cpu::set_num_threads, nb::arg("count"),
           "Fix the thread count. Zero, the default, follows OpenMP and torch.set_num_threads.");
  root.def("simd_target", cpu::simd_target, "The instruction set in use.");
  root.def("simd_targets", cpu::simd_targets,
           "The instruction sets that this CPU can use, best first.");
  root.def("set_simd_target", cpu::set_simd_target, nb::arg("target"),
           "Use one of simd_targets().");
}

}  // namespace
}  // namespace foothill::python

NB_MODULE(_binding, root) { foothill::python::bind_all(root); }  // NOLINT: the macro's own code.
