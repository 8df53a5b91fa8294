// Each operator once, for every front.

#include "plain.h"

namespace foothill::python {

template <>
Gelu parse_attribute(nb::handle value, const Argument& argument) {
  constexpr Choices<Gelu, 2> kForms{{{"none", Gelu::erf}, {"tanh", Gelu::tanh}}};
  return parse_choice(value, argument, kForms);
}

namespace {

using nb::handle;

constexpr Choices<QuantMode, 3> kModes{{{"per_token", QuantMode::per_token},
                                        {"per_channel", QuantMode::per_channel},
                                        {"per_tensor", QuantMode::per_tensor}}};
constexpr Choices<DType, 6> kCodes{{{"int8", DType::i8},
                                    {"int4", DType::i4},
                                    {"int32", DType::i32},
                                    {"float8_e4m3fn", DType::f8_e4m3},
                                    {"float8_e5m2", DType::f8_e5m2},
                                    {"hifloat8", DType::hif8}}};
constexpr Choices<DType, 3> kFloats{
    {{"float32", DType::f32}, {"float16", DType::f16}, {"bfloat16", DType::bf16}}};

Plan plan_from_input(const Layout& grad_out, const Layout& x, const Layout& grad_x, double slope) {
  return plan_leaky_relu_backward(grad_out, x, grad_x, slope, false);
}

GegluOptions geglu_options(const Call& call, handle dim, handle approximate, handle activate_left) {
  return {parse_attribute<std::int64_t>(dim, call.argument("dim")),
          parse_attribute<Gelu>(approximate, call.argument("approximate")),
          parse_flag(activate_left, call.argument("activate_left"))};
}

nb::object geglu(Call& call, handle x, handle dim, handle approximate, handle activate_left,
                 handle out) {
  const GegluOptions options = geglu_options(call, dim, approximate, activate_left);
  const Tensor& in = call.input("x", x).view;
  const Array& result = call.output("out", out, infer_geglu(in, options));
  const Tensor& no_gelu = call.output("gelu", Py_None, {}).view;
  call.run([&] { return plan_geglu(in, result.view, no_gelu, options); });
  return result.object;
}

nb::object geglu_backward(Call& call, handle grad_out, handle x, handle dim, handle approximate,
                          handle activate_left, handle out) {
  const GegluOptions options = geglu_options(call, dim, approximate, activate_left);
  const Tensor& grad = call.input("grad_out", grad_out).view;
  const Tensor& in = call.input("x", x).view;
  const Tensor& no_gelu = call.input("gelu", Py_None).view;
  const Array& result = call.output("out", out, infer_geglu_backward(grad, in, no_gelu, options));
  call.run([&] { return plan_geglu_backward(grad, in, no_gelu, result.view, options); });
  return result.object;
}

nb::object gated_gelu_backward(Call& call, handle grad_out, handle gate, handle linear,
                               handle approximate, handle out) {
  const Gelu form = parse_attribute<Gelu>(approximate, call.argument("approximate"));
  const auto given = parse_outputs<2>(out, call.argument("out"));
  const Tensor& grad = call.input("grad_out", grad_out).view;
  const Array& b = call.input("gate", gate);
  const Tensor& a = call.input("linear", linear).view;
  const TensorSpec spec = infer_gated_gelu_backward(grad, b.view, a);
  const Array& grad_gate = call.output("out[0]", given[0], spec, &b);
  const Array& grad_linear = call.output("out[1]", given[1], spec, &b);
  call.run([&] {
    return plan_gated_gelu_backward(grad, b.view, a, grad_gate.view, grad_linear.view, form);
  });
  return nb::make_tuple(grad_gate.object, grad_linear.object);
}

/// Neither library has packed int4 or HiFloat8, so both are held as uint8.
TensorSpec as_stored(TensorSpec codes) {
  if (codes.dtype == DType::i4 && codes.shape.back() != kUnknown) codes.shape.back() /= 2;
  if (codes.dtype == DType::i4 || codes.dtype == DType::hif8) codes.dtype = DType::u8;
  return codes;
}

Layout as_codes(Layout stored, DType codes, const Argument& argument) {
  const bool in_bytes = codes == DType::i4 || codes == DType::hif8;
  if (const DType wanted = in_bytes ? DType::u8 : codes;
      stored.present() && stored.dtype != wanted) {
    const std::string_view chosen =
        std::ranges::find(kCodes, codes, [](const auto& named) { return named.second; })->first;
    argument.refuse(Error::Kind::dtype, "is {}, but must be {}, since dtype is '{}'",
                    to_string(stored), name_of(wanted), chosen);
  }
  if (codes == DType::i4 && stored.shape.rank() > 0 && stored.shape.back() > 1 &&
      stored.strides.back() != 1 && !std::ranges::contains(stored.shape, 0)) {
    argument.refuse(Error::Kind::value,
                    "has strides {}, but the last must be 1, since dtype is 'int4'",
                    to_string(stored.strides));
  }
  if (!stored.present()) return stored;
  stored.dtype = codes;
  if (codes != DType::i4 || stored.shape.rank() == 0 || stored.shape.back() == kUnknown)
    return stored;
  for (int axis = 0; axis < stored.shape.rank() - 1; ++axis) stored.strides[axis] *= 2;
  if (stored.shape.back() == 1) stored.strides.back() = 1;
  stored.shape.back() *= 2;
  return stored;
}

nb::object dynamic_quant(Call& call, handle x, handle smooth_scales, handle group_index,
                         handle dtype, handle symmetric, handle mode, handle hifloat8_max,
                         handle out) {
  const DType codes = parse_dtype(dtype, call.argument("dtype"), kCodes);
  const QuantOptions options{
      parse_choice(mode, call.argument("mode"), kModes),
      parse_flag(symmetric, call.argument("symmetric")),
      static_cast<float>(parse_number(hifloat8_max, call.argument("hifloat8_max")))};
  const auto given = parse_outputs<3>(out, call.argument("out"), 2);
  const Tensor& in = call.input("x", x).view;
  const Tensor& smooth = call.input("smooth_scales", smooth_scales).view;
  const Tensor& groups = call.input("group_index", group_index).view;
  Quantized<TensorSpec> specs;
  try {
    specs = infer_dynamic_quant(in, smooth, groups, codes, options);
  } catch (const Error& error) {
    std::string message = error.what();
    constexpr std::string_view kNameInCpp = "hif8_max";
    if (const std::size_t at = message.find(kNameInCpp); at != std::string::npos)
      message.replace(at, kNameInCpp.size(), "hifloat8_max");
    throw Error(error.kind(), message);
  }
  const Array& values = call.output("values", given[0], as_stored(specs.values));
  const Array& scale = call.output("scale", given[1], specs.scale);
  const Array& offset = call.output("offset", given[2], specs.offset);
  call.run([&] {
    return plan_dynamic_quant(in, smooth, groups,
                              as_codes(values.view, codes, call.argument("values")), scale.view,
                              offset.view, options);
  });
  return nb::make_tuple(values.object, scale.object, offset.object);
}

nb::object dequantize(Call& call, handle values, handle scale, handle offset, handle dtype,
                      handle mode, handle out_dtype, handle out) {
  const QuantMode sets = parse_choice(mode, call.argument("mode"), kModes);
  const Tensor& stored = call.input("values", values).view;
  if (dtype.is_none() && stored.dtype == DType::u8) {
    call.argument("dtype").refuse(Error::Kind::dtype,
                                  "is None, but uint8 values need 'int4' or 'hifloat8'");
  }
  const Layout codes = as_codes(
      stored, dtype.is_none() ? stored.dtype : parse_dtype(dtype, call.argument("dtype"), kCodes),
      call.argument("values"));
  const Tensor& scales = call.input("scale", scale).view;
  const Tensor& offsets = call.input("offset", offset).view;
  const DType result_dtype = parse_dtype(out_dtype, call.argument("out_dtype"), kFloats);
  const Array& result =
      call.output("out", out, infer_dequantize(codes, scales, offsets, result_dtype, sets));
  call.run([&] { return plan_dequantize(codes, scales, offsets, result.view, sets); });
  return result.object;
}

template <bool ToBatch>
nb::object move_blocks(Call& call, handle x, handle block_shape, handle margins, handle out) {
  const Blocks blocks{parse_integers(block_shape, call.argument("block_shape"), false),
                      parse_integers(margins, call.argument(ToBatch ? "paddings" : "crops"), true)};
  const Tensor& in = call.input("x", x).view;
  const Array& result =
      call.output("out", out, (ToBatch ? infer_space_to_batch : infer_batch_to_space)(in, blocks));
  call.run([&] {
    return (ToBatch ? plan_space_to_batch : plan_batch_to_space)(in, result.view, blocks);
  });
  return result.object;
}

}  // namespace

void bind_operators(nb::module_& scope, const Front& front) {
  bind_plain(scope, front, "leaky_relu", infer_leaky_relu, plan_leaky_relu, {"x", "negative_slope"},
             0);
  bind_plain(scope, front, "leaky_relu_backward", infer_leaky_relu_backward, plan_from_input,
             {"grad_out", "x", "negative_slope"}, 1);
  bind(scope, front, "geglu", geglu);
  bind(scope, front, "geglu_backward", geglu_backward);
  bind_plain(scope, front, "gated_gelu", infer_gated_gelu, plan_gated_gelu,
             {"gate", "linear", "approximate"}, 0);
  bind(scope, front, "gated_gelu_backward", gated_gelu_backward);
  bind_plain(scope, front, "swiglu", infer_swiglu, plan_swiglu, {"x", "dim"});
  bind_plain(scope, front, "swiglu_backward", infer_swiglu_backward, plan_swiglu_backward,
             {"grad_out", "x", "dim"});
  bind(scope, front, "dynamic_quant", dynamic_quant);
  bind(scope, front, "dequantize", dequantize);
  bind(scope, front, "space_to_batch", move_blocks<true>);
  bind(scope, front, "batch_to_space", move_blocks<false>);
  bind_gru(scope, front);
  bind_mhc(scope, front);
}

}  // namespace foothill::python
