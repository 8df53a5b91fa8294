#include "torch_library.h"

#include <dlfcn.h>

#include <algorithm>

namespace foothill::python {
namespace {

/// Converts to whichever function pointer it is assigned to.
struct Symbol {
  void* address;

  template <class Function>
  operator Function*() const {
    return reinterpret_cast<Function*>(address);
  }
};

}  // namespace

TorchLibrary::TorchLibrary(const std::string& path) {
  void* const library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  const auto find = [&](const std::string& name) {
    void* const address = library == nullptr ? nullptr : dlsym(library, name.c_str());
    if (address == nullptr)
      throw nb::import_error(
          fmt::format("foothill.torch needs PyTorch 2.16 or newer: {} has no {}", path, name)
              .c_str());
    return Symbol{address};
  };
  const auto constant = [&](const std::string& name) {
    return static_cast<std::int32_t (*)()>(find(name))();
  };
  from_python_ = find("torch_tensor_from_pyobject");
  to_python_ = find("torch_tensor_to_pyobject");
  release_ = find("aoti_torch_delete_tensor_object");
  empty_strided_ = find("aoti_torch_empty_strided");
  num_threads_ = find("torch_get_num_threads");
  grad_enabled_ = find("aoti_torch_grad_mode_is_enabled");
  has_storage_ = find("torch_has_storage");
  is_neg_ = find("torch_is_neg");
  is_conj_ = find("torch_is_conj");
  device_type_ = find("aoti_torch_get_device_type");
  dtype_ = find("aoti_torch_get_dtype");
  rank_ = find("aoti_torch_get_dim");
  sizes_ = find("aoti_torch_get_sizes");
  strides_ = find("aoti_torch_get_strides");
  storage_offset_ = find("aoti_torch_get_storage_offset");
  const_data_ = find("torch_get_const_data_ptr");
  mutable_data_ = find("torch_get_mutable_data_ptr");
  cpu_ = constant("aoti_torch_device_type_cpu");
  for (const auto& [dtype, name] : kDTypeNames)
    dtype_codes_.emplace_back(dtype, constant(fmt::format("aoti_torch_dtype_{}", name)));
}

TorchLibrary::Owner TorchLibrary::open(nb::handle tensor) const {
  Handle handle = nullptr;
  if (from_python_(tensor.ptr(), &handle) != 0) throw std::bad_alloc();
  return {handle, release_};
}

bool TorchLibrary::has_storage(nb::handle tensor) const {
  bool result = false;
  return has_storage_(open(tensor).get(), &result) == 0 && result;
}

bool TorchLibrary::describe(nb::handle tensor, const Argument& argument, Use use,
                            Tensor& view) const {
  const Owner owner = open(tensor);
  const auto get = [&]<class Result>(Getter<Result> getter) {
    Result result{};
    if (getter(owner.get(), &result) != 0)
      argument.refuse(
          Error::Kind::dtype,
          "has no plain sizes, strides or memory, but must be an ordinary dense tensor");
    return result;
  };
  if (!get(has_storage_)) {
    argument.refuse(Error::Kind::dtype,
                    "has layout {} and no storage, but must be an ordinary dense tensor",
                    nb::repr(tensor.attr("layout")).c_str());
  }
  if (get(device_type_) != cpu_) {
    argument.refuse(Error::Kind::dtype, "is on device {}, but must be on the CPU",
                    nb::str(tensor.attr("device")).c_str());
  }
  const auto code =
      std::ranges::find(dtype_codes_, get(dtype_), &std::pair<DType, std::int32_t>::second);
  if (code == dtype_codes_.end()) argument.refuse_dtype(tensor.attr("dtype"));
  const std::int64_t rank = get(rank_);
  argument.check_rank(rank);
  view.dtype = code->first;
  view.shape.assign({get(sizes_), static_cast<std::size_t>(rank)});
  view.strides.assign({get(strides_), static_cast<std::size_t>(rank)});
  view.data = get(use == Use::read ? const_data_ : mutable_data_);
  // PyTorch adds a view's offset even to a null address.
  if (reinterpret_cast<std::intptr_t>(view.data) == get(storage_offset_) * (bits(view.dtype) / 8))
    view.data = nullptr;
  return !get(is_neg_) && !get(is_conj_);
}

nb::object TorchLibrary::allocate(Tensor& view) const {
  const std::int32_t code =
      std::ranges::find(dtype_codes_, view.dtype, &std::pair<DType, std::int32_t>::first)->second;
  Handle handle = nullptr;
  if (empty_strided_(view.shape.rank(), view.shape.begin(), view.strides.begin(), code, cpu_, 0,
                     &handle) != 0)
    throw std::bad_alloc();
  const Owner owner(handle, release_);
  void* object = nullptr;
  if (mutable_data_(handle, &view.data) != 0 || to_python_(handle, nullptr, &object) != 0)
    throw std::bad_alloc();
  return nb::steal(static_cast<PyObject*>(object));
}

int TorchLibrary::num_threads() const {
  std::uint32_t count = 1;
  num_threads_(&count);
  return static_cast<int>(count);
}

}  // namespace foothill::python
