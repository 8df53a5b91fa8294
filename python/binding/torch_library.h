#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "front.h"

namespace foothill::python {

/// PyTorch's libraries, found at run time so that building needs no PyTorch.
///
/// Most of this is its stable C interface: see torch/csrc/inductor/aoti_torch/c/shim.h. In 2.11
/// that cannot reach Python objects, so the rest is four exported C++ functions and the place of
/// the tensor within its object, which the constructor checks.
class TorchLibrary {
 public:
  explicit TorchLibrary(const nb::module_& torch);

  bool has_storage(nb::handle tensor) const;
  bool is_cuda(nb::handle tensor) const;

  /// Whether the kernels run on the tensor's device.
  bool serves(nb::handle tensor) const;
  bool serves_gpu(int gpu) const;

  /// Points `array` at the strided tensor that it holds, or at null if the storage has no memory.
  /// False if PyTorch has noted that the values there are to be negated or conjugated.
  bool describe(const Argument& argument, Use use, Array& array) const;

  /// Allocates a tensor with the layout and on the device of `array`, and points that at it.
  void allocate(Array& array) const;

  cuda::Stream current_stream(int gpu) const;

  /// Makes OpenMP follow torch.set_num_threads on a thread that has not yet run an operator.
  void apply_thread_count() const;

  bool grad_enabled() const { return grad_enabled_(); }

 private:
  /// An at::Tensor, to which the C interface's handles point.
  struct Reference {
    const void* implementation;
  };
  using Handle = Reference*;
  using Status = std::int32_t;
  template <class Result>
  using Getter = Status (*)(Handle, Result*);

  static Handle handle_of(nb::handle tensor);

  /// -1 if PyTorch cannot say.
  static std::int32_t ask(Getter<std::int32_t> getter, nb::handle tensor);

  nb::handle torch_;
  PyObject* (*move_to_python_)(Handle);
  bool (*has_storage_)(const void*);
  bool (*is_neg_)(Handle);
  bool (*is_conj_)(Handle);
  Status (*release_)(Handle);
  Status (*empty_strided_)(std::int64_t, const std::int64_t*, const std::int64_t*, std::int32_t,
                           std::int32_t, std::int32_t, Handle*);
  Status (*num_threads_)(std::uint32_t*);
  Status (*current_stream_)(std::int32_t, cuda::Stream*) = nullptr;  // Null unless both have CUDA.
  bool (*grad_enabled_)();
  Getter<std::int32_t> device_type_;
  Getter<std::int32_t> device_index_;
  Getter<std::int32_t> dtype_;
  Getter<std::int64_t> rank_;
  Getter<std::int64_t*> sizes_;
  Getter<std::int64_t*> strides_;
  Getter<std::int64_t> storage_offset_;
  Getter<void*> const_data_;
  Getter<void*> mutable_data_;
  std::int32_t cpu_;
  std::int32_t cuda_;
  std::vector<std::pair<DType, std::int32_t>> dtype_codes_;
  mutable std::vector<bool> served_gpus_;  // Filled on demand: asking starts CUDA, and bars forks.
};

}  // namespace foothill::python
