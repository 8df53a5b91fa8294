#include "ops/mhc/jobs.h"
#include "ops/mhc/post.h"

namespace foothill {

using namespace mhc;

namespace {

constexpr Contract kPost("mhc_post");
constexpr Contract kBackward("mhc_post_backward");
constexpr MhcPostInputs<std::string_view> kGradNames{"grad_x", "grad_h_res", "grad_h_out",
                                                     "grad_h_post"};

MhcPostInputs<TensorSpec> specs(const Streams& s) {
  return {s.all(), s.floats({s.n, s.n}), s.one(), s.floats({s.n})};
}

void expect_all(const Contract& op, const MhcPostInputs<std::string_view>& names,
                const MhcPostInputs<TensorSpec>& tensors, const Streams& streams) {
  const MhcPostInputs<TensorSpec> wanted = specs(streams);
  op.expect(names.x, tensors.x, wanted.x);
  expect_optional(op, names.h_res, tensors.h_res, wanted.h_res);
  op.expect(names.h_out, tensors.h_out, wanted.h_out);
  op.expect(names.h_post, tensors.h_post, wanted.h_post);
}

Streams measure_backward(const TensorSpec& grad_out, const MhcPostInputs<TensorSpec>& forward) {
  const Streams streams = measure_post(kBackward, forward);
  kBackward.expect("grad_out", grad_out, streams.all());
  return streams;
}

}  // namespace

Streams mhc::measure_post(const Contract& op, const MhcPostInputs<TensorSpec>& in) {
  const Streams streams = Streams::of(op, "x", in.x);
  expect_all(op, kPostNames, in, streams);
  return streams;
}

TensorSpec infer_mhc_post(const MhcPostInputs<TensorSpec>& in) {
  return measure_post(kPost, in).all();
}

Plan plan_mhc_post(const MhcPostInputs<Layout>& in, const Layout& out) {
  const Streams streams = measure_post(kPost, sliced<TensorSpec>(in));
  kPost.expect("out", out, streams.all());
  return make_plan(
      {kPost, named(members(kPostNames), members(in)), std::array{Operands::Named{"out", out}},
       InPlace::allowed},
      [&] { return PostPlan(streams, in, out); }, [&] { return post_job(streams, in, out); });
}

MhcPostInputs<TensorSpec> infer_mhc_post_backward(const TensorSpec& grad_out,
                                                  const MhcPostInputs<TensorSpec>& forward) {
  return specs(measure_backward(grad_out, forward));
}

Plan plan_mhc_post_backward(const Layout& grad_out, const MhcPostInputs<Layout>& forward,
                            const MhcPostInputs<Layout>& grads) {
  const Streams streams = measure_backward(grad_out, sliced<TensorSpec>(forward));
  expect_all(kBackward, kGradNames, sliced<TensorSpec>(grads), streams);
  return make_plan(
      {kBackward,
       named(std::tuple_cat(std::tuple("grad_out"), members(kPostNames)),
             std::tuple_cat(std::tie(grad_out), members(forward))),
       named(members(kGradNames), members(grads))},
      [&] { return PostBackwardPlan(streams, grad_out, forward, grads); },
      [&] { return post_backward_job(streams, grad_out, forward, grads); });
}

}  // namespace foothill
