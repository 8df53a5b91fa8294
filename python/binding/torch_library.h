#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "front.h"

namespace foothill::python {

/// PyTorch's stable C interface, found at run time so that building needs no PyTorch.
/// See torch/csrc/stable/c/shim.h and torch/csrc/inductor/aoti_torch/c/shim.h.
class TorchLibrary {
 public:
  explicit TorchLibrary(const std::string& path);

  bool has_storage(nb::handle tensor) const;

  /// Points `view` at a strided CPU tensor, or at null if its storage has no memory.
  /// False if PyTorch has noted that the values there are to be negated or conjugated.
  bool describe(nb::handle tensor, const Argument& argument, Use use, Tensor& view) const;

  /// Allocates a tensor with the layout of `view`, and points `view` at it.
  nb::object allocate(Tensor& view) const;

  /// Also makes OpenMP follow torch.set_num_threads on a thread that has not yet run an operator.
  int num_threads() const;

  bool grad_enabled() const { return grad_enabled_(); }

 private:
  using Handle = struct Opaque*;
  using Status = std::int32_t;
  template <class Result>
  using Getter = Status (*)(Handle, Result*);
  using Owner = std::unique_ptr<Opaque, Status (*)(Handle)>;

  Owner open(nb::handle tensor) const;

  Status (*from_python_)(void*, Handle*);
  Status (*to_python_)(Handle, void*, void**);
  Status (*release_)(Handle);
  Status (*empty_strided_)(std::int64_t, const std::int64_t*, const std::int64_t*, std::int32_t,
                           std::int32_t, std::int32_t, Handle*);
  Status (*num_threads_)(std::uint32_t*);
  bool (*grad_enabled_)();
  Getter<bool> has_storage_;
  Getter<bool> is_neg_;
  Getter<bool> is_conj_;
  Getter<std::int32_t> device_type_;
  Getter<std::int32_t> dtype_;
  Getter<std::int64_t> rank_;
  Getter<std::int64_t*> sizes_;
  Getter<std::int64_t*> strides_;
  Getter<std::int64_t> storage_offset_;
  Getter<void*> const_data_;
  Getter<void*> mutable_data_;
  std::int32_t cpu_;
  std::vector<std::pair<DType, std::int32_t>> dtype_codes_;
};

}  // namespace foothill::python
