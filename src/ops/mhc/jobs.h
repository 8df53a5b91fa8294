#pragma once

#include "core/gpu.h"
#include "ops/mhc/shapes.h"
#include "ops/mhc/tokens.h"

// The family's plans for a GPU. Their arguments have passed the contracts.

namespace foothill::mhc {

cuda::Job post_job(const Streams& sizes, const MhcPostInputs<Layout>& in, const Layout& out);

cuda::Job post_backward_job(const Streams& sizes, const Layout& grad_out,
                            const MhcPostInputs<Layout>& in, const MhcPostInputs<Layout>& grads);

cuda::Job pre_job(const Contract& op, const PreSizes& sizes, const MhcPreInputs<Layout>& in,
                  const MhcPreOutputs<Layout>& out, const MhcPreOptions& options);

cuda::Job post_pre_job(const Contract& op, const PreSizes& sizes, const MhcPostInputs<Layout>& post,
                       MhcPreInputs<Layout> pre, const Layout& streams,
                       const MhcPreOutputs<Layout>& out, const MhcPreOptions& options);

cuda::Job pre_backward_job(const Contract& op, const PreSizes& sizes,
                           const MhcPreInputs<Layout>& forward,
                           const MhcPreBackwardInputs<Layout>& in,
                           const MhcPreInputs<Layout>& grads, const MhcPreOptions& options);

cuda::Job sinkhorn_job(const Streams& sizes, const Layout& logits, const Layout& out,
                       const SinkhornSteps<PerToken>& steps, const SinkhornOptions& options);

cuda::Job sinkhorn_backward_job(const Contract& op, const Streams& sizes, const Layout& grad_out,
                                const Layout& logits, const SinkhornSteps<PerToken>& steps,
                                const Layout& grad_logits, const SinkhornOptions& options);

/// Only the backward has `grad_out`, and its `out` is the gradient of the logits.
cuda::Job permutations_job(const Streams& sizes, const Layout& grad_out, const Layout& logits,
                           const Layout& out);

}  // namespace foothill::mhc
