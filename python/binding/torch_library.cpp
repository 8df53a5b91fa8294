#include "torch_library.h"

#include <dlfcn.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <memory>

namespace foothill::python {
namespace {

constexpr int kLeastCapability = 8;

/// Converts to whichever function pointer it is assigned to.
struct Symbol {
  void* address;

  template <class Function>
  operator Function*() const {
    return reinterpret_cast<Function*>(address);
  }
};

[[noreturn]] void refuse_release(const nb::module_& torch, std::string_view fault) {
  throw nb::import_error(
      fmt::format("foothill.torch needs PyTorch 2.11 or newer, and cannot use {}: {}",
                  nb::str(torch.attr("__version__")).c_str(), fault)
          .c_str());
}

/// Gives a function that finds the symbols of a library which PyTorch has loaded.
auto symbols_of(const nb::module_& torch, std::string_view name) {
  const std::string path =
      fmt::format("{}/lib/lib{}.so", nb::str(torch.attr("__path__")[0]).c_str(), name);
  void* const library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  return [&torch, path, library](const std::string& symbol) {
    void* const address = library == nullptr ? nullptr : dlsym(library, symbol.c_str());
    if (address == nullptr) refuse_release(torch, fmt::format("{} has no {}", path, symbol));
    return Symbol{address};
  };
}

}  // namespace

TorchLibrary::TorchLibrary(const nb::module_& torch) : torch_(torch) {
  const auto find = symbols_of(torch, "torch_cpu");
  const auto constant = [&](const std::string& name) {
    return static_cast<std::int32_t (*)()>(find(name))();
  };
  move_to_python_ = symbols_of(torch, "torch_python")("_Z16THPVariable_WrapON2at10TensorBaseE");
  has_storage_ = symbols_of(torch, "c10")("_ZNK3c1010TensorImpl11has_storageEv");
  is_neg_ = find("_ZN2at6native6is_negERKNS_6TensorE");
  is_conj_ = find("_ZN2at6native7is_conjERKNS_6TensorE");
  release_ = find("aoti_torch_delete_tensor_object");
  empty_strided_ = find("aoti_torch_empty_strided");
  num_threads_ = find("torch_get_num_threads");
  grad_enabled_ = find("aoti_torch_grad_mode_is_enabled");
  device_type_ = find("aoti_torch_get_device_type");
  device_index_ = find("aoti_torch_get_device_index");
  dtype_ = find("aoti_torch_get_dtype");
  rank_ = find("aoti_torch_get_dim");
  sizes_ = find("aoti_torch_get_sizes");
  strides_ = find("aoti_torch_get_strides");
  storage_offset_ = find("aoti_torch_get_storage_offset");
  const_data_ = find("torch_get_const_data_ptr");
  mutable_data_ = find("torch_get_mutable_data_ptr");
  cpu_ = constant("aoti_torch_device_type_cpu");
  cuda_ = constant("aoti_torch_device_type_cuda");
  for (const auto& [dtype, name] : kDTypeNames)
    dtype_codes_.emplace_back(dtype, constant(fmt::format("aoti_torch_dtype_{}", name)));
  // The GRU uses its cuBLASLt. A build for ROCm calls its devices CUDA too, but has no such
  // version.
  if (std::string_view(nb::str(torch.attr("version").attr("cuda")).c_str())
          .starts_with(fmt::format("{}.", cuda::toolkit_release())))
    current_stream_ = symbols_of(torch, "torch_cuda")("aoti_torch_get_current_cuda_stream");

  const nb::object sample = torch.attr("empty")(0, nb::arg("device") = "cpu");
  if (reinterpret_cast<std::uintptr_t>(handle_of(sample)->implementation) !=
      nb::cast<std::uintptr_t>(sample.attr("_cdata")))
    refuse_release(torch, "its Python objects hold their tensors in an unknown way");
}

TorchLibrary::Handle TorchLibrary::handle_of(nb::handle tensor) {
  // The start of THPVariable, in torch/csrc/autograd/python_variable.h.
  struct Variable {
    PyObject head;
    Reference tensor;
  };
  return &reinterpret_cast<Variable*>(tensor.ptr())->tensor;
}

std::int32_t TorchLibrary::ask(Getter<std::int32_t> getter, nb::handle tensor) {
  std::int32_t result = -1;
  getter(handle_of(tensor), &result);
  return result;
}

bool TorchLibrary::has_storage(nb::handle tensor) const {
  return has_storage_(handle_of(tensor)->implementation);
}

bool TorchLibrary::is_cuda(nb::handle tensor) const { return ask(device_type_, tensor) == cuda_; }

bool TorchLibrary::serves(nb::handle tensor) const {
  const std::int32_t type = ask(device_type_, tensor);
  return type == cpu_ || (type == cuda_ && serves_gpu(ask(device_index_, tensor)));
}

bool TorchLibrary::serves_gpu(int gpu) const {
  if (current_stream_ == nullptr || gpu < 0) return false;
  if (served_gpus_.empty()) {
    // Python may switch threads in these calls, so the member is assigned whole.
    const nb::object runtime = torch_.attr("cuda");
    const int count = std::min(cuda::device_count(), nb::cast<int>(runtime.attr("device_count")()));
    std::vector<bool> served(count);
    for (int i = 0; i < count; ++i)
      served[i] = nb::cast<int>(runtime.attr("get_device_capability")(i)[0]) >= kLeastCapability;
    served_gpus_ = std::move(served);
  }
  return gpu < std::ssize(served_gpus_) && served_gpus_[gpu];
}

bool TorchLibrary::describe(const Argument& argument, Use use, Array& array) const {
  const nb::handle tensor = array.object;
  const auto get = [&]<class Result>(Getter<Result> getter) {
    Result result{};
    if (getter(handle_of(tensor), &result) != 0)
      argument.refuse(
          Error::Kind::dtype,
          "has no plain sizes, strides or memory, but must be an ordinary dense tensor");
    return result;
  };
  if (!has_storage(tensor)) {
    argument.refuse(Error::Kind::dtype,
                    "has layout {} and no storage, but must be an ordinary dense tensor",
                    nb::repr(tensor.attr("layout")).c_str());
  }
  if (const std::int32_t type = get(device_type_); type == cpu_) {
    array.place_on(kNoGpu);
  } else if (const int gpu = get(device_index_); type == cuda_ && serves_gpu(gpu)) {
    array.place_on(gpu);
  } else {
    argument.refuse(Error::Kind::dtype, "is on device {}, but must be on the CPU{}",
                    nb::str(tensor.attr("device")).c_str(),
                    cuda::is_built() ? fmt::format(" or, with a PyTorch and a driver for CUDA {}, "
                                                   "a GPU of compute capability 8.0 or later",
                                                   cuda::toolkit_release())
                                     : ", since this build of Foothill has no CUDA back end");
  }
  const auto code =
      std::ranges::find(dtype_codes_, get(dtype_), &std::pair<DType, std::int32_t>::second);
  if (code == dtype_codes_.end()) argument.refuse_dtype(tensor.attr("dtype"));
  const std::int64_t rank = get(rank_);
  argument.check_rank(rank);
  Tensor& view = array.view;
  view.dtype = code->first;
  view.shape.assign({get(sizes_), static_cast<std::size_t>(rank)});
  view.strides.assign({get(strides_), static_cast<std::size_t>(rank)});
  view.data = get(use == Use::read ? const_data_ : mutable_data_);
  // PyTorch adds a view's offset even to a null address.
  if (reinterpret_cast<std::intptr_t>(view.data) == get(storage_offset_) * (bits(view.dtype) / 8))
    view.data = nullptr;
  return !is_neg_(handle_of(tensor)) && !is_conj_(handle_of(tensor));
}

void TorchLibrary::allocate(Array& array) const {
  Tensor& view = array.view;
  const std::int32_t code =
      std::ranges::find(dtype_codes_, view.dtype, &std::pair<DType, std::int32_t>::first)->second;
  const bool on_cpu = array.gpu == kNoGpu;
  Handle handle = nullptr;
  if (empty_strided_(view.shape.rank(), view.shape.begin(), view.strides.begin(), code,
                     on_cpu ? cpu_ : cuda_, on_cpu ? 0 : array.gpu, &handle) != 0) {
    if (on_cpu) throw std::bad_alloc();
    // Only Python's route says why, and programs catch its OutOfMemoryError.
    const auto list_of = [](const Dims& dims) { return std::vector(dims.begin(), dims.end()); };
    array.object =
        torch_.attr("empty_strided")(list_of(view.shape), list_of(view.strides),
                                     nb::arg("dtype") = torch_.attr(name_of(view.dtype)),
                                     nb::arg("device") = fmt::format("cuda:{}", array.gpu).c_str());
    describe({}, Use::write, array);
    return;
  }
  const std::unique_ptr<Reference, Status (*)(Handle)> owner(handle, release_);
  if (mutable_data_(handle, &view.data) != 0) throw std::bad_alloc();
  array.object = nb::steal(move_to_python_(handle));
  if (!array.object.is_valid()) throw nb::python_error();
}

cuda::Stream TorchLibrary::current_stream(int gpu) const {
  cuda::Stream stream = nullptr;
  if (current_stream_(gpu, &stream) != 0)
    throw cuda::Failure(fmt::format("PyTorch has no current stream for GPU {}", gpu));
  return stream;
}

void TorchLibrary::apply_thread_count() const {
  std::uint32_t count = 1;
  num_threads_(&count);
}

}  // namespace foothill::python
