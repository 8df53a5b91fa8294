#include "ops/dynamic_quant/dequantize.h"
#include "ops/dynamic_quant/formats.h"
#include "ops/dynamic_quant/plan.h"

namespace foothill {
namespace {

constexpr Contract kDequantize("dequantize");
constexpr float kHif8Max = 32768;

/// The shape of the scale and the offset.
Shape sets_shape(const Contract& op, const Shape& x, QuantMode mode) {
  if (mode == QuantMode::per_tensor) return {1};
  if (mode != QuantMode::per_token && mode != QuantMode::per_channel) {
    op.refuse("mode is {}, but must be per_token, per_channel or per_tensor",
              static_cast<int>(mode));
  }
  if (!x.has_rank()) return x;
  Shape sets(std::span(x.begin(), x.end() - 1));
  if (mode == QuantMode::per_channel) sets.back() = x.back();
  return sets;
}

void check_smoothing(const TensorSpec& x, const TensorSpec& smooth_scales,
                     const TensorSpec& group_index, QuantMode mode) {
  const Contract& op = kDynamicQuant;
  Shape wanted;
  if (group_index.present()) {
    op.expect("group_index", group_index, DTypeSet{DType::i32, DType::i64});
    const Index groups = group_index.shape.rank() == 1 ? group_index.shape[0] : kUnknown;
    if (group_index.shape.has_rank() && (group_index.shape.rank() != 1 || groups == 0)) {
      op.refuse("group_index is {}, but must be a list of one or more row ends",
                to_string(group_index));
    }
    if (mode != QuantMode::per_token)
      op.refuse("group_index is given, but only the per-token mode takes it");
    if (!smooth_scales.present()) op.refuse("group_index is given, but needs smooth_scales too");
    wanted.push_back(groups);
  }
  if (!smooth_scales.present()) return;
  const int axis = x.shape.rank() - (mode == QuantMode::per_channel ? 2 : 1);
  wanted.push_back(x.shape.has_rank() ? x.shape[axis] : kUnknown);
  op.expect("smooth_scales", smooth_scales, {x.dtype, wanted});
}

CodeRange code_range(DType codes, const QuantOptions& options) {
  const auto either_side = [&](float most) { return CodeRange{-most, most, options.symmetric}; };
  switch (codes) {
    case DType::i8: return {-128, 127, options.symmetric};
    case DType::i4: return {-8, 7, options.symmetric};
    case DType::f8_e4m3: return either_side(448);
    case DType::f8_e5m2: return either_side(57344);
    default: return either_side(options.hif8_max == 0 ? kHif8Max : options.hif8_max);
  }
}

/// Words of eight i4 as kernels see them. The last stride stays that of the words.
Layout as_codes(Layout values) {
  if (values.dtype != DType::i32) return values;
  const int last = values.shape.rank() - 1;
  for (int axis = 0; axis < last; ++axis) {
    values.strides[axis] = broadcast_stride(values, axis, last + 1) * kNibblesPerWord;
  }
  if (values.shape[last] <= 1) values.strides[last] = 1;
  values.shape[last] *= kNibblesPerWord;
  values.dtype = DType::i4;
  return values;
}

/// A scale or an offset, given the rank of `x` so that it broadcasts against it.
Layout spread_over(const Layout& sets, QuantMode mode) {
  if (!sets.present() || mode == QuantMode::per_tensor) return sets;
  Layout spread = sets;
  spread.shape.push_back(1);
  spread.strides.push_back(0);
  if (mode == QuantMode::per_channel) {
    const int rows_axis = sets.shape.rank() - 1;
    std::swap(spread.shape[rows_axis], spread.shape.back());
    std::swap(spread.strides[rows_axis], spread.strides.back());
  }
  return spread;
}

QuantProblem describe(const Layout& x, const Layout& smooth_scales, const Layout& group_index,
                      const Quantized<Layout>& out, const QuantOptions& options) {
  using enum QuantProblem::Operand;
  const int rank = x.shape.rank();
  const bool by_column = options.mode == QuantMode::per_channel;
  const bool empty = element_count(x.shape) == 0;  // Then the strides of x are unchecked.
  const auto loop_along = [&](int axis) {
    const auto stride = [&](const Layout& layout) { return broadcast_stride(layout, axis, rank); };
    return Loop{x.shape[axis],
                {empty ? 0 : stride(x), empty ? 0 : stride(out.values), stride(out.scale),
                 stride(out.offset)}};
  };

  QuantProblem problem;
  for (int axis = 0; axis < rank - 2; ++axis) problem.outer.push(loop_along(axis));
  Loop rows = loop_along(rank - 2);
  Loop columns = loop_along(rank - 1);
  if (!by_column) {
    problem.outer.push(rows);
    if (options.mode == QuantMode::per_tensor && !smooth_scales.present()) {
      problem.outer.push(columns);
      columns = problem.outer.take_innermost();
    }
    rows = problem.outer.take_innermost();
  }
  if (columns.length == 1) columns.strides[kX] = columns.strides[kValues] = 1;

  const DType codes = out.values.dtype;
  problem.mode = options.mode;
  problem.range = code_range(codes, options);
  problem.plane = {rows.length, columns.length};
  problem.x = {x.dtype, x.dtype, rows.strides[kX], columns.strides[kX]};
  problem.values = {codes, codes, rows.strides[kValues], columns.strides[kValues]};
  problem.scale_stride = (by_column ? columns : rows).strides[kScale];
  problem.offset_stride = (by_column ? columns : rows).strides[kOffset];
  if (smooth_scales.present()) {
    problem.smooth = {x.dtype, by_column ? DType::f32 : x.dtype,
                      broadcast_stride(smooth_scales, 0, 2), broadcast_stride(smooth_scales, 1, 2)};
  }
  if (group_index.present())
    problem.groups = {{group_index.dtype, group_index.shape[0], broadcast_stride(group_index, 0, 1),
                       group_index.device}};
  return problem;
}

}  // namespace

Quantized<TensorSpec> infer_dynamic_quant(const TensorSpec& x, const TensorSpec& smooth_scales,
                                          const TensorSpec& group_index, DType dtype,
                                          const QuantOptions& options) {
  const Contract& op = kDynamicQuant;
  op.expect("x", x, kFloats);
  op.expect_min_rank("x", x, 2);
  op.expect_dtype("values", dtype, kQuantized);
  const TensorSpec sets{DType::f32, sets_shape(op, x.shape, options.mode)};
  check_smoothing(x, smooth_scales, group_index, options.mode);
  if (const bool in_range = options.hif8_max >= 0 && options.hif8_max <= kHif8Max; !in_range) {
    op.refuse("hif8_max is {}, but must be 0 to {}", options.hif8_max, kHif8Max);
  }

  TensorSpec values{dtype, x.shape};
  if (x.shape.has_rank() && (dtype == DType::i4 || dtype == DType::i32)) {
    op.expect_multiple("x", x, x.shape.rank() - 1, dtype == DType::i4 ? 2 : kNibblesPerWord);
    if (dtype == DType::i32 && x.shape.back() != kUnknown) values.shape.back() /= kNibblesPerWord;
  }
  return {values, sets, options.symmetric ? TensorSpec{} : sets};
}

Plan plan_dynamic_quant(const Layout& x, const Layout& smooth_scales, const Layout& group_index,
                        const Layout& values, const Layout& scale, const Layout& offset,
                        const QuantOptions& options) {
  const Contract& op = kDynamicQuant;
  op.expect("values", values, kQuantized);
  const Quantized<TensorSpec> wanted =
      infer_dynamic_quant(x, smooth_scales, group_index, values.dtype, options);
  op.expect("values", values, wanted.values);
  op.expect("scale", scale, wanted.scale);
  if (offset.present() == options.symmetric) {
    op.refuse("{}", offset.present()
                        ? "offset is given, but symmetric quantisation must leave it out"
                        : "offset is left out, but asymmetric quantisation needs it");
  }
  if (offset.present()) op.expect("offset", offset, wanted.offset);

  Operands operands(op, {{"x", x}, {"smooth_scales", smooth_scales}, {"group_index", group_index}},
                    {{"values", values}, {"scale", scale}, {"offset", offset}});
  return make_plan(std::move(operands), [&](auto on) {
    return plan_quant(on, describe(x, smooth_scales, group_index,
                                   {as_codes(values), spread_over(scale, options.mode),
                                    spread_over(offset, options.mode)},
                                   options));
  });
}

TensorSpec infer_dequantize(const TensorSpec& values, const TensorSpec& scale,
                            const TensorSpec& offset, DType dtype, QuantMode mode) {
  const Contract& op = kDequantize;
  op.expect("values", values, kQuantized);
  op.expect_min_rank("values", values, 2);
  op.expect_dtype("out", dtype, kFloats);
  TensorSpec out{dtype, values.shape};
  if (out.shape.has_rank() && out.shape.back() != kUnknown) {
    if (values.dtype == DType::i4) op.expect_multiple("values", values, out.shape.rank() - 1, 2);
    if (values.dtype == DType::i32) out.shape.back() *= kNibblesPerWord;
  }
  const TensorSpec sets{DType::f32, sets_shape(op, out.shape, mode)};
  op.expect("scale", scale, sets);
  if (offset.present()) op.expect("offset", offset, sets);
  return out;
}

Plan plan_dequantize(const Layout& values, const Layout& scale, const Layout& offset,
                     const Layout& out, QuantMode mode) {
  const Contract& op = kDequantize;
  op.expect("out", out, kFloats);
  op.expect("out", out, infer_dequantize(values, scale, offset, out.dtype, mode));
  return make_plan(
      {op, {{"values", values}, {"scale", scale}, {"offset", offset}}, {{"out", out}}},
      [&](auto on) {
        const Layout codes = as_codes(values);
        return plan_map(
            kernel_for(on, DequantizeVariant{codes.dtype, out.dtype, offset.present()}),
            {{{0, codes}, {1, spread_over(scale, mode)}, {2, spread_over(offset, mode)}},
             {{0, out}}});
      });
}

}  // namespace foothill
