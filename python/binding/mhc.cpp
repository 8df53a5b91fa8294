#include "attributes.h"
#include "call.h"

namespace foothill::python {
namespace {

using nb::handle;

/// Views that a Call keeps alive, as the struct of specs or of layouts that the core takes.
template <template <class> class Bundle, std::size_t Count>
struct Views {
  std::array<const Tensor*, Count> all;

  template <class T>
  operator Bundle<T>() const {
    return std::apply([](auto... view) { return Bundle<T>{*view...}; }, all);
  }
};

const Tensor* input(Call& call, std::string_view name, handle object) {
  return &call.input(name, object).view;
}

Views<MhcPreInputs, 6> pre_inputs(Call& call, handle x, handle phi, handle alpha, handle bias,
                                  handle gamma, handle premix) {
  return {{input(call, "x", x), input(call, "phi", phi), input(call, "alpha", alpha),
           input(call, "bias", bias), input(call, "gamma", gamma), input(call, "premix", premix)}};
}

Views<MhcPostInputs, 4> post_inputs(Call& call, handle x, handle h_res, handle h_out,
                                    handle h_post) {
  return {{input(call, "x", x), input(call, "h_res", h_res), input(call, "h_out", h_out),
           input(call, "h_post", h_post)}};
}

/// The outputs of a call, in the order of its plan.
class Results {
 public:
  /// `out` is None, or holds the first `count` of them.
  explicit Results(Call& call, handle out = Py_None, std::size_t count = 0)
      : call_(call), given_(parse_outputs<kMost>(out, call.argument("out"), count, count)) {}

  const Tensor* add(const TensorSpec& spec, bool is_wanted = true) {
    static constexpr std::array kNames{"out[0]", "out[1]", "out[2]", "out[3]", "out[4]"};
    const std::size_t i = objects_.size();
    const Array& array =
        call_.output(kNames[std::min(i, kMost - 1)], i < kMost ? given_[i] : Py_None,
                     is_wanted ? spec : TensorSpec());
    if (array.is_given && !spec.present())
      call_.argument(kNames[i]).refuse(Error::Kind::value,
                                       "is given, but this form has no such result");
    objects_.append(array.object);
    return &array.view;
  }

  const Tensor* skip() { return &call_.output({}, Py_None, {}).view; }

  nb::object tuple() const { return nb::tuple(objects_); }

 private:
  static constexpr std::size_t kMost = 5;

  Call& call_;
  std::array<handle, kMost> given_;
  nb::list objects_;
};

float parse_eps(const Call& call, std::string_view name, handle eps) {
  return static_cast<float>(parse_number(eps, call.argument(name)));
}

std::int64_t parse_iters(const Call& call, handle iters) {
  return parse<std::int64_t>(iters, call.argument("iters"), "an integer");
}

MhcPreOptions pre_options(const Call& call, handle iters, handle norm_eps, handle hc_eps) {
  return {parse_eps(call, "norm_eps", norm_eps), parse_eps(call, "hc_eps", hc_eps),
          iters.is_none() ? std::nullopt : std::optional(parse_iters(call, iters))};
}

Views<MhcPreOutputs, 8> pre_outputs(Results& results, const MhcPreOutputs<TensorSpec>& specs,
                                    handle premix, bool saves) {
  return {{results.add(specs.h_in), results.add(specs.h_post), results.add(specs.h_res),
           results.add(specs.h_pre, !premix.is_none()), results.add(specs.h_mix, saves),
           results.add(specs.inv_rms, saves), results.skip(), results.skip()}};
}

/// Gives (h_in, h_post, h_res, h_pre, h_mix, inv_rms), with None for what is not made.
nb::object mhc_pre(Call& call, handle x, handle phi, handle alpha, handle bias, handle gamma,
                   handle premix, handle iters, handle norm_eps, handle hc_eps, handle saves,
                   handle out) {
  if (!iters.is_none()) call.rename("mhc_pre_sinkhorn");
  const MhcPreOptions options = pre_options(call, iters, norm_eps, hc_eps);
  Results results(call, out, premix.is_none() ? 3 : 4);
  const auto in = pre_inputs(call, x, phi, alpha, bias, gamma, premix);
  const auto made = pre_outputs(results, infer_mhc_pre(in, options), premix, saves.is(Py_True));
  call.run([&] { return plan_mhc_pre(in, made, options); });
  return results.tuple();
}

nb::object mhc_pre_sinkhorn(Call& call, handle x, handle phi, handle alpha, handle bias,
                            handle gamma, handle premix, handle iters, handle norm_eps,
                            handle hc_eps, handle saves, handle out) {
  parse_iters(call, iters);  // None would give logits.
  return mhc_pre(call, x, phi, alpha, bias, gamma, premix, iters, norm_eps, hc_eps, saves, out);
}

/// Gives the new streams, and then what mhc_pre does.
nb::object mhc_post_pre(Call& call, handle x, handle h_res, handle h_out, handle h_post, handle phi,
                        handle alpha, handle bias, handle gamma, handle premix, handle iters,
                        handle norm_eps, handle hc_eps, handle saves, handle out) {
  const MhcPreOptions options = pre_options(call, iters, norm_eps, hc_eps);
  Results results(call, out, premix.is_none() ? 4 : 5);
  const auto post = post_inputs(call, x, h_res, h_out, h_post);
  const auto pre = pre_inputs(call, Py_None, phi, alpha, bias, gamma, premix);
  const MhcPreOutputs<TensorSpec> specs = infer_mhc_post_pre(post, pre, options);
  const Tensor& streams = *results.add(*post.all[0]);
  const auto made = pre_outputs(results, specs, premix, saves.is(Py_True));
  call.run([&] { return plan_mhc_post_pre(post, pre, streams, made, options); });
  return results.tuple();
}

/// Gives the gradients of the six inputs. Without `wants_phi`, those of phi and gamma are None.
nb::object mhc_pre_backward(Call& call, handle grad_h_in, handle grad_h_post, handle grad_h_res,
                            handle grad_h_pre, handle grad_x_post, handle h_mix, handle inv_rms,
                            handle x, handle phi, handle alpha, handle bias, handle gamma,
                            handle premix, handle iters, handle norm_eps, handle hc_eps,
                            handle wants_phi, handle /*out*/) {
  const MhcPreOptions options = pre_options(call, iters, norm_eps, hc_eps);
  const auto forward = pre_inputs(call, x, phi, alpha, bias, gamma, premix);
  const auto recomputed = [&] { return input(call, {}, Py_None); };
  const Views<MhcPreBackwardInputs, 11> in{
      {input(call, "grad_h_in", grad_h_in), input(call, "grad_h_post", grad_h_post),
       input(call, "grad_h_res", grad_h_res), input(call, "grad_h_pre", grad_h_pre),
       input(call, "grad_x_post", grad_x_post), input(call, "h_mix", h_mix),
       input(call, "inv_rms", inv_rms), recomputed(), recomputed(), recomputed(), recomputed()}};
  const MhcPreInputs<TensorSpec> specs = infer_mhc_pre_backward(forward, in, options);
  const bool of_phi = wants_phi.is(Py_True);
  Results results(call);
  const Views<MhcPreInputs, 6> grads{{results.add(specs.x), results.add(specs.phi, of_phi),
                                      results.add(specs.alpha), results.add(specs.bias),
                                      results.add(specs.gamma, of_phi), results.add(specs.premix)}};
  call.run([&] { return plan_mhc_pre_backward(forward, in, grads, options); });
  return results.tuple();
}

nb::object mhc_post(Call& call, handle x, handle h_res, handle h_out, handle h_post, handle out) {
  const auto in = post_inputs(call, x, h_res, h_out, h_post);
  const Array& result = call.output("out", out, infer_mhc_post(in));
  call.run([&] { return plan_mhc_post(in, result.view); });
  return result.object;
}

nb::object mhc_post_backward(Call& call, handle grad_out, handle x, handle h_res, handle h_out,
                             handle h_post, handle /*out*/) {
  const Tensor& grad = *input(call, "grad_out", grad_out);
  const auto in = post_inputs(call, x, h_res, h_out, h_post);
  const MhcPostInputs<TensorSpec> specs = infer_mhc_post_backward(grad, in);
  Results results(call);
  const Views<MhcPostInputs, 4> grads{{results.add(specs.x),
                                       results.add(specs.h_res, !h_res.is_none()),
                                       results.add(specs.h_out), results.add(specs.h_post)}};
  call.run([&] { return plan_mhc_post_backward(grad, in, grads); });
  return results.tuple();
}

nb::object mhc_sinkhorn(Call& call, handle logits, handle iters, handle eps, handle out) {
  const SinkhornOptions options{parse_iters(call, iters), parse_eps(call, "eps", eps)};
  const Tensor& in = *input(call, "logits", logits);
  infer_mhc_sinkhorn(in, options);
  const Array& result = call.output("out", out, in);
  for (const char* step : {"norms", "sums"}) call.output(step, Py_None, {});
  call.run([&] { return plan_mhc_sinkhorn(in, result.view, {}, options); });
  return result.object;
}

nb::object mhc_sinkhorn_backward(Call& call, handle grad_out, handle logits, handle iters,
                                 handle eps, handle out) {
  const SinkhornOptions options{parse_iters(call, iters), parse_eps(call, "eps", eps)};
  const Tensor& grad = *input(call, "grad_out", grad_out);
  if (logits.is_none()) call.argument("logits").refuse_type(logits, "an array");
  const Tensor& in = *input(call, "logits", logits);
  for (const char* step : {"norms", "sums"}) input(call, step, Py_None);
  const Array& result = call.output("out", out, infer_mhc_sinkhorn_backward(grad, in, {}, options));
  call.run([&] { return plan_mhc_sinkhorn_backward(grad, in, {}, result.view, options); });
  return result.object;
}

nb::object mhc_permutations(Call& call, handle logits, handle out) {
  const Tensor& in = *input(call, "logits", logits);
  const Array& result = call.output("out", out, infer_mhc_permutations(in));
  call.run([&] { return plan_mhc_permutations(in, result.view); });
  return result.object;
}

nb::object mhc_permutations_backward(Call& call, handle grad_out, handle logits, handle out) {
  const Tensor& grad = *input(call, "grad_out", grad_out);
  const Tensor& in = *input(call, "logits", logits);
  const Array& result = call.output("out", out, infer_mhc_permutations_backward(grad, in));
  call.run([&] { return plan_mhc_permutations_backward(grad, in, result.view); });
  return result.object;
}

}  // namespace

void bind_mhc(nb::module_& scope, const Front& front) {
  bind(scope, front, "mhc_pre", mhc_pre);
  bind(scope, front, "mhc_pre_sinkhorn", mhc_pre_sinkhorn);
  bind(scope, front, "mhc_pre_backward", mhc_pre_backward);
  bind(scope, front, "mhc_post", mhc_post);
  bind(scope, front, "mhc_post_backward", mhc_post_backward);
  bind(scope, front, "mhc_post_pre", mhc_post_pre);
  bind(scope, front, "mhc_sinkhorn", mhc_sinkhorn);
  bind(scope, front, "mhc_sinkhorn_backward", mhc_sinkhorn_backward);
  bind(scope, front, "mhc_permutations", mhc_permutations);
  bind(scope, front, "mhc_permutations_backward", mhc_permutations_backward);
}

}  // namespace foothill::python
