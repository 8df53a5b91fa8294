#pragma once

#include "ops/mhc/mixer.h"
#include "ops/mhc/shapes.h"

namespace foothill::mhc {

inline constexpr MhcPostInputs<std::string_view> kPostNames{"x", "h_res", "h_out", "h_post"};

Streams measure_post(const Contract& op, const MhcPostInputs<TensorSpec>& in);

struct PostPlan {
  PostPlan() = default;
  /// With `stays_cached`, the caller will read the result at once.
  PostPlan(const Streams& streams, const MhcPostInputs<Layout>& inputs, const Layout& output,
           bool stays_cached = false);

  void run(const MhcPostInputs<Source>& sources, const Sink& sink, cpu::Range some) const;

  Index tokens = 0;
  Index tasks = 0;
  MhcPostInputs<PerToken> in;
  PerToken out;
  Mixer mixer;
};

struct PostBackwardPlan {
  PostBackwardPlan() = default;
  PostBackwardPlan(const Streams& streams, const Layout& grad_output,
                   const MhcPostInputs<Layout>& inputs, const MhcPostInputs<Layout>& gradients);

  Index tokens = 0;
  Index tasks = 0;
  PerToken grad_out;
  MhcPostInputs<PerToken> in;
  MhcPostInputs<PerToken> grads;
  Mixer mixer;
};

void run_cpu(const PostPlan& plan, const Launch& launch);
void run_cpu(const PostBackwardPlan& plan, const Launch& launch);

}  // namespace foothill::mhc
