#pragma once

#include <cstdint>

#include "foothill/workspace.h"

namespace foothill {

/// Which elements of x[..., M, H] share a scale.
enum class QuantMode : std::uint8_t {
  per_token,    ///< A row of H.
  per_channel,  ///< A column of M.
  per_tensor,
};

struct QuantOptions {
  QuantMode mode = QuantMode::per_token;
  bool symmetric = true;
  float hif8_max = 0;  ///< The largest HiFloat8 value to use, up to 32768. Zero means 32768.
};

/// The three results of quantising. `offset` is left out when symmetric.
template <class T>
struct Quantized {
  T values{};
  T scale{};
  T offset{};
};

/// `dtype` is that of the values: i8, i4, i32 (eight i4 to a word), f8_e4m3, f8_e5m2 or hif8.
FOOTHILL_API Quantized<TensorSpec> infer_dynamic_quant(const TensorSpec& x,
                                                       const TensorSpec& smooth_scales,
                                                       const TensorSpec& group_index, DType dtype,
                                                       const QuantOptions& options = {});
FOOTHILL_API Plan plan_dynamic_quant(const Layout& x, const Layout& smooth_scales,
                                     const Layout& group_index, const Layout& values,
                                     const Layout& scale, const Layout& offset,
                                     const QuantOptions& options = {});

/// values = round(x * smooth_scales / scale + offset), with scale and offset chosen so that each
/// set spans the range of the values' dtype. `group_index` holds the cumulative row ends of groups
/// that each have their own row of `smooth_scales`.
inline void dynamic_quant(const ConstTensor& x, const ConstTensor& smooth_scales,
                          const ConstTensor& group_index, const Tensor& values, const Tensor& scale,
                          const Tensor& offset = {}, const QuantOptions& options = {}) {
  const Plan plan =
      plan_dynamic_quant(x, smooth_scales, group_index, values, scale, offset, options);
  plan.run({x.data, smooth_scales.data, group_index.data}, {values.data, scale.data, offset.data},
           Workspace(plan));
}

/// `dtype` is that of the output: f32, f16 or bf16.
FOOTHILL_API TensorSpec infer_dequantize(const TensorSpec& values, const TensorSpec& scale,
                                         const TensorSpec& offset, DType dtype,
                                         QuantMode mode = QuantMode::per_token);
FOOTHILL_API Plan plan_dequantize(const Layout& values, const Layout& scale, const Layout& offset,
                                  const Layout& out, QuantMode mode = QuantMode::per_token);

/// out = (values - offset) * scale: the inverse of dynamic_quant, which leaves any smoothing in.
inline void dequantize(const ConstTensor& values, const ConstTensor& scale,
                       const ConstTensor& offset, const Tensor& out,
                       QuantMode mode = QuantMode::per_token) {
  plan_dequantize(values, scale, offset, out, mode)
      .run({values.data, scale.data, offset.data}, {out.data});
}

}  // namespace foothill
