#include <algorithm>

#include "attributes.h"
#include "call.h"

namespace foothill::python {
namespace {

using nb::handle;

GruOptions parse_options(std::string_view op, handle num_layers, handle bias, handle bidirectional,
                         handle batch_first) {
  return {parse<std::int64_t>(num_layers, {op, "num_layers"}, "an integer"),
          parse_flag(bias, {op, "bias"}), parse_flag(bidirectional, {op, "bidirectional"}),
          parse_flag(batch_first, {op, "batch_first"})};
}

std::vector<TensorSpec> specs_of(const std::vector<Layout>& layouts) {
  return {layouts.begin(), layouts.end()};
}

/// Only the first of `batch_sizes` tells the batch of packed input. The launch refuses a wrong one.
TensorSpec with_batch(TensorSpec state, const Tensor& x, const Tensor& batch_sizes) {
  if (state.shape[1] != kUnknown || !batch_sizes.present()) return state;
  if (batch_sizes.shape[0] == 0) {
    state.shape[1] = 0;
  } else if (batch_sizes.data != nullptr) {
    const std::int64_t first = batch_sizes.dtype == DType::i32
                                   ? *static_cast<const std::int32_t*>(batch_sizes.data)
                                   : *static_cast<const std::int64_t*>(batch_sizes.data);
    state.shape[1] = std::clamp<std::int64_t>(first, 1, std::max<std::int64_t>(x.shape[0], 1));
  }
  return state;
}

/// Python holds the saved tensors as the slices of one.
template <bool Saves>
nb::object gru(Call& call, handle x, handle params, handle hx, handle batch_sizes,
               handle num_layers, handle bias, handle bidirectional, handle batch_first,
               handle out) {
  call.rename("gru");
  const GruOptions options = parse_options("gru", num_layers, bias, bidirectional, batch_first);
  const auto given = parse_outputs<2>(out, call.argument("out"));
  const Tensor& in = call.input("x", x).view;
  const std::vector<Layout> weights = call.inputs("params", params);
  const Tensor& first = call.input("hx", hx).view;
  const Tensor& counts = call.input_on_cpu("batch_sizes", batch_sizes).view;
  const GruSpecs specs = infer_gru(in, specs_of(weights), first, counts, options);
  const Array& output = call.output("out[0]", given[0], specs.output);
  const Array& hy = call.output("out[1]", given[1], with_batch(specs.hy, in, counts));
  nb::object stack;
  std::vector<Layout> saved;
  if constexpr (Saves) {
    TensorSpec spec{in.dtype, {kGruSavedKinds * specs.hy.shape[0]}};
    for (const std::int64_t length : specs.saved.shape) spec.shape.push_back(length);
    stack = call.output("saved", Py_None, spec).object;
    saved = call.unstack();
  }
  call.follow_tf32_setting();
  call.run(
      [&] { return plan_gru(in, weights, first, counts, output.view, hy.view, saved, options); });
  return Saves ? nb::make_tuple(output.object, hy.object, stack)
               : nb::make_tuple(output.object, hy.object);
}

/// Gives a list: the gradients of the parameters, then of x if it is wanted, then of any hx.
nb::object gru_backward(Call& call, handle grad_output, handle grad_hy, handle x, handle params,
                        handle hx, handle batch_sizes, handle stack, handle num_layers, handle bias,
                        handle bidirectional, handle batch_first, handle wants_grad_x,
                        handle /*out*/) {
  const GruOptions options =
      parse_options("gru_backward", num_layers, bias, bidirectional, batch_first);
  const Tensor& in = call.input("x", x).view;
  const std::vector<Layout> weights = call.inputs("params", params);
  const Tensor& first = call.input("hx", hx).view;
  const Tensor& dy = call.input("grad_output", grad_output).view;
  const Tensor& dh = call.input("grad_hy", grad_hy).view;
  if (const Tensor& all = call.input("saved", stack).view;
      all.shape.rank() == 0 || all.shape[0] < 1 ||
      all.shape[0] > 2 * kGruSavedKinds * kGruMaxLayers) {
    call.argument("saved").refuse(Error::Kind::value, "is {}, but must be what gru_train gave",
                                  to_string(all));
  }
  const std::vector<Layout> saved = call.unstack();
  const Tensor& counts = call.input_on_cpu("batch_sizes", batch_sizes).view;
  const TensorSpec state =
      infer_gru_backward(in, specs_of(weights), first, dy, dh, specs_of(saved), counts, options);

  const bool wants_x = parse_flag(wants_grad_x, call.argument("wants_grad_x"));
  const Array& grad_x = call.output("grad_x", Py_None, wants_x ? TensorSpec(in) : TensorSpec());
  const Array& grad_hx = call.output(
      "grad_hx", Py_None,
      first.present() || counts.present() ? with_batch(state, in, counts) : TensorSpec());
  nb::list results;
  std::vector<Layout> grad_params;
  for (const TensorSpec& spec : weights) {
    const Array& gradient = call.output("grad_params", Py_None, spec);
    grad_params.push_back(gradient.view);
    results.append(gradient.object);
  }
  call.follow_tf32_setting();
  call.run([&] {
    return plan_gru_backward(in, weights, first, dy, dh, saved, counts, grad_x.view, grad_hx.view,
                             grad_params, options);
  });
  if (wants_x) results.append(grad_x.object);
  if (first.present()) results.append(grad_hx.object);
  return results;
}

constexpr std::string_view kStream = "GruStream";

void construct_stream(GruStream* stream, handle params, handle batch, handle num_layers,
                      handle bias) {
  Call call(numpy_front(), kStream);
  std::vector<ConstTensor> views;
  for (const handle param : call.argument("params").members(params))
    views.emplace_back(call.input({kStream, "params", std::ssize(views)}, param).view);
  new (stream) GruStream(views, parse<std::int64_t>(batch, {kStream, "batch"}, "an integer"),
                         parse_options(kStream, num_layers, bias, Py_False, Py_False));
}

nb::object step_stream(GruStream& stream, handle x, handle out) {
  Call call(numpy_front(), kStream);
  const Tensor& in = call.input("x", x).view;
  const Array& result = call.output("out", out, stream.output_spec());
  stream.step(in, result.view);
  return result.object;
}

void reset_stream(GruStream& stream, handle hx) {
  stream.reset(Call(numpy_front(), kStream).input("hx", hx).view);
}

nb::object read_stream(const GruStream& stream, handle out) {
  Call call(numpy_front(), kStream);
  const Array& result = call.output("out", out, stream.state_spec());
  stream.read_state(result.view);
  return result.object;
}

}  // namespace

void bind_gru(nb::module_& scope, const Front& front) {
  bind(scope, front, "gru", gru<false>);
  bind(scope, front, "gru_train", gru<true>);
  bind(scope, front, "gru_backward", gru_backward);
}

void bind_gru_stream(nb::module_& scope) {
  using nb::arg;
  nb::class_<GruStream>(
      scope, "GruStream",
      "A GRU that advances a frame at a time, on its own packed copy of `params`.")
      .def("__init__", construct_stream, arg("params").none(), arg("batch").none() = 1,
           nb::kw_only(), arg("num_layers").none() = 1, arg("bias").none() = true)
      .def("step", step_stream, arg("x").none(), arg("out") = nb::none(),
           "Take x[batch, input], and return the last layer's new state. With `out`, nothing is "
           "allocated.")
      .def("reset", reset_stream, arg("hx") = nb::none(),
           "Set the state to hx[layers, batch, hidden], or to zeros.")
      .def("state", read_stream, arg("out") = nb::none(), "Return a copy of the state.");
}

}  // namespace foothill::python
