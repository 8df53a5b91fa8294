#pragma once

#include <cstdint>
#include <span>

#include "foothill/plan.h"

// The mathematics and the layout of the parameters are those of PyTorch's nn.GRU.
//
// A slot is one direction of one layer: layer * directions + direction.
// `params` holds each slot's w_ih and w_hh, and then b_ih and b_hh if there are biases.
// `saved` holds every slot's r, then every slot's z, and so on for n, hn and h.

namespace foothill {

inline constexpr std::int64_t kGruMaxLayers = 1024;

/// How many tensors of `saved` each slot has.
inline constexpr std::int64_t kGruSavedKinds = 5;

struct GruOptions {
  std::int64_t num_layers = 1;
  bool bias = true;
  bool bidirectional = false;
  bool batch_first = false;  ///< Of x, output and their gradients. Packed input ignores it.
};

struct GruSpecs {
  TensorSpec output;
  TensorSpec hy;     ///< With packed input and no hx, its batch is unknown: it is batch_sizes[0].
  TensorSpec saved;  ///< Of each.
};

FOOTHILL_API GruSpecs infer_gru(const TensorSpec& x, std::span<const TensorSpec> params,
                                const TensorSpec& hx, const TensorSpec& batch_sizes,
                                const GruOptions& options = {});

/// A list's addresses go in its place among the others.
FOOTHILL_API Plan plan_gru(const Layout& x, std::span<const Layout> params, const Layout& hx,
                           const Layout& batch_sizes, const Layout& output, const Layout& hy,
                           std::span<const Layout> saved, const GruOptions& options = {});

/// Pass `{}` for `hx` to start from zeros, for `batch_sizes` unless x is packed, and for `saved`
/// unless a backward pass will follow. It allocates its own workspace.
FOOTHILL_API void gru(const ConstTensor& x, std::span<const ConstTensor> params,
                      const ConstTensor& hx, const ConstTensor& batch_sizes, const Tensor& output,
                      const Tensor& hy, std::span<const Tensor> saved = {},
                      const GruOptions& options = {});

/// Checks the gradients that come in. Each one that goes out has the spec of its tensor, so this
/// gives only that of grad_hx.
FOOTHILL_API TensorSpec infer_gru_backward(const TensorSpec& x, std::span<const TensorSpec> params,
                                           const TensorSpec& hx, const TensorSpec& grad_output,
                                           const TensorSpec& grad_hy,
                                           std::span<const TensorSpec> saved,
                                           const TensorSpec& batch_sizes,
                                           const GruOptions& options = {});

FOOTHILL_API Plan plan_gru_backward(const Layout& x, std::span<const Layout> params,
                                    const Layout& hx, const Layout& grad_output,
                                    const Layout& grad_hy, std::span<const Layout> saved,
                                    const Layout& batch_sizes, const Layout& grad_x,
                                    const Layout& grad_hx, std::span<const Layout> grad_params,
                                    const GruOptions& options = {});

/// `hx` and `grad_hy` may be `{}` for zeros, and `grad_x` and `grad_hx` if they are not wanted.
/// Packed input needs one of `hx`, `grad_hy` and `grad_hx`, to tell the batch.
FOOTHILL_API void gru_backward(const ConstTensor& x, std::span<const ConstTensor> params,
                               const ConstTensor& hx, const ConstTensor& grad_output,
                               const ConstTensor& grad_hy, std::span<const ConstTensor> saved,
                               const ConstTensor& batch_sizes, const Tensor& grad_x,
                               const Tensor& grad_hx, std::span<const Tensor> grad_params,
                               const GruOptions& options = {});

}  // namespace foothill
