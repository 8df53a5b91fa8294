#pragma once

#include <cstdint>
#include <optional>

#include "foothill/plan.h"

// Manifold-constrained hyper-connections. Each token has n streams of width D, and `...` stands for
// its one or two axes. Streams are f32, f16 or bf16, and all else is f32.
//
// A struct's T is TensorSpec to infer, Layout to plan, and a view to run. Its addresses go in the
// order of its members. The one-call functions allocate their own workspace.

namespace foothill {

inline constexpr std::int64_t kMhcMaxStreams = 8;
inline constexpr std::int64_t kMhcMaxIters = 1000;

/// Also holds their gradients.
template <class T>
struct MhcPreInputs {
  T x{};       ///< [..., n, D]
  T phi{};     ///< [F, n * D]
  T alpha{};   ///< [3]; or [2] for no h_res; or [1] for no h_post either.
  T bias{};    ///< [F]
  T gamma{};   ///< [n, D], optional.
  T premix{};  ///< [..., n], optional. It mixes h_in in place of h_pre.
};

/// All from h_pre on are optional.
template <class T>
struct MhcPreOutputs {
  T h_in{};     ///< [..., D]
  T h_post{};   ///< [..., n]
  T h_res{};    ///< [..., n, n]; or [..., n!] if F is n! + 2n.
  T h_pre{};    ///< [..., n]
  T h_mix{};    ///< [..., F]
  T inv_rms{};  ///< [...]
  T norms{};    ///< [2 * iters, ..., n, n]: Sinkhorn's matrix after each step.
  T sums{};     ///< [2 * iters, ..., n]: what each step divided by.
};

/// Only grad_h_in, h_mix and inv_rms are required. A gradient that is left out is zero, and what is
/// left out of the forward's outputs is recomputed, which needs the bias.
template <class T>
struct MhcPreBackwardInputs {
  T grad_h_in{};
  T grad_h_post{};
  T grad_h_res{};
  T grad_h_pre{};
  T grad_x_post{};  ///< Added to the gradient of x. It is meant for mhc_post_backward's.
  T h_mix{};
  T inv_rms{};
  T h_pre{};
  T h_post{};
  T norms{};
  T sums{};
};

struct MhcPreOptions {
  float norm_eps = 1e-6F;
  float hc_eps = 1e-6F;
  /// If given, h_res has been through mhc_sinkhorn with hc_eps, and messages say mhc_pre_sinkhorn.
  std::optional<std::int64_t> sinkhorn_iters{};
};

/// Also holds their gradients.
template <class T>
struct MhcPostInputs {
  T x{};       ///< [..., n, D]
  T h_res{};   ///< [..., n, n], optional. Its first index is the source stream.
  T h_out{};   ///< [..., D]
  T h_post{};  ///< [..., n]
};

/// An output that the call cannot give is absent.
FOOTHILL_API MhcPreOutputs<TensorSpec> infer_mhc_pre(const MhcPreInputs<TensorSpec>& in,
                                                     const MhcPreOptions& options = {});
FOOTHILL_API Plan plan_mhc_pre(const MhcPreInputs<Layout>& in, const MhcPreOutputs<Layout>& out,
                               const MhcPreOptions& options = {});
/// Collapses the streams into a sublayer's input, and gives the coefficients for mhc_post.
FOOTHILL_API void mhc_pre(const MhcPreInputs<ConstTensor>& in, const MhcPreOutputs<Tensor>& out,
                          const MhcPreOptions& options = {});

FOOTHILL_API MhcPreInputs<TensorSpec> infer_mhc_pre_backward(
    const MhcPreInputs<TensorSpec>& forward, const MhcPreBackwardInputs<TensorSpec>& in,
    const MhcPreOptions& options = {});
FOOTHILL_API Plan plan_mhc_pre_backward(const MhcPreInputs<Layout>& forward,
                                        const MhcPreBackwardInputs<Layout>& in,
                                        const MhcPreInputs<Layout>& grads,
                                        const MhcPreOptions& options = {});
/// Of `grads`, only x is required, but gamma needs phi.
FOOTHILL_API void mhc_pre_backward(const MhcPreInputs<ConstTensor>& forward,
                                   const MhcPreBackwardInputs<ConstTensor>& in,
                                   const MhcPreInputs<Tensor>& grads,
                                   const MhcPreOptions& options = {});

FOOTHILL_API TensorSpec infer_mhc_post(const MhcPostInputs<TensorSpec>& in);
FOOTHILL_API Plan plan_mhc_post(const MhcPostInputs<Layout>& in, const Layout& out);
/// out[j] = h_post[j] * h_out + the sum over i of h_res[i, j] * x[i]. `out` may be x.
FOOTHILL_API void mhc_post(const MhcPostInputs<ConstTensor>& in, const Tensor& out);

FOOTHILL_API MhcPostInputs<TensorSpec> infer_mhc_post_backward(
    const TensorSpec& grad_out, const MhcPostInputs<TensorSpec>& forward);
FOOTHILL_API Plan plan_mhc_post_backward(const Layout& grad_out,
                                         const MhcPostInputs<Layout>& forward,
                                         const MhcPostInputs<Layout>& grads);
/// The gradient of h_res is optional.
FOOTHILL_API void mhc_post_backward(const ConstTensor& grad_out,
                                    const MhcPostInputs<ConstTensor>& forward,
                                    const MhcPostInputs<Tensor>& grads);

/// The new streams have the spec of `post.x`.
FOOTHILL_API MhcPreOutputs<TensorSpec> infer_mhc_post_pre(const MhcPostInputs<TensorSpec>& post,
                                                          const MhcPreInputs<TensorSpec>& pre,
                                                          const MhcPreOptions& options = {});
FOOTHILL_API Plan plan_mhc_post_pre(const MhcPostInputs<Layout>& post,
                                    const MhcPreInputs<Layout>& pre, const Layout& streams,
                                    const MhcPreOutputs<Layout>& out,
                                    const MhcPreOptions& options = {});
/// mhc_post into `streams`, and mhc_pre of those while they are cached. Leave `pre.x` out.
FOOTHILL_API void mhc_post_pre(const MhcPostInputs<ConstTensor>& post,
                               const MhcPreInputs<ConstTensor>& pre, const Tensor& streams,
                               const MhcPreOutputs<Tensor>& out, const MhcPreOptions& options = {});

struct SinkhornOptions {
  std::int64_t iters = 20;
  float eps = 1e-6F;
};

/// Every step of Sinkhorn, in an order of its own. Both have rank 1, and are optional together.
template <class T>
struct SinkhornSteps {
  T norms{};
  T sums{};
};

/// `out` has the spec of `logits`, so this gives only those of the steps.
FOOTHILL_API SinkhornSteps<TensorSpec> infer_mhc_sinkhorn(const TensorSpec& logits,
                                                          const SinkhornOptions& options = {});
FOOTHILL_API Plan plan_mhc_sinkhorn(const Layout& logits, const Layout& out,
                                    const SinkhornSteps<Layout>& steps,
                                    const SinkhornOptions& options = {});
/// Makes each matrix of logits[..., n, n] nearly doubly stochastic.
FOOTHILL_API void mhc_sinkhorn(const ConstTensor& logits, const Tensor& out,
                               const SinkhornSteps<Tensor>& steps = {},
                               const SinkhornOptions& options = {});

FOOTHILL_API TensorSpec infer_mhc_sinkhorn_backward(const TensorSpec& grad_out,
                                                    const TensorSpec& logits,
                                                    const SinkhornSteps<TensorSpec>& steps,
                                                    const SinkhornOptions& options = {});
FOOTHILL_API Plan plan_mhc_sinkhorn_backward(const Layout& grad_out, const Layout& logits,
                                             const SinkhornSteps<Layout>& steps,
                                             const Layout& grad_logits,
                                             const SinkhornOptions& options = {});
/// Give `logits` and the forward's options, or else `steps`, which is slower and less exact.
FOOTHILL_API void mhc_sinkhorn_backward(const ConstTensor& grad_out, const ConstTensor& logits,
                                        const SinkhornSteps<ConstTensor>& steps,
                                        const Tensor& grad_logits,
                                        const SinkhornOptions& options = {});

FOOTHILL_API TensorSpec infer_mhc_permutations(const TensorSpec& logits);
FOOTHILL_API Plan plan_mhc_permutations(const Layout& logits, const Layout& out);
/// Mixes the n! permutation matrices, in lexicographic order, by the softmax of logits[..., n!].
FOOTHILL_API void mhc_permutations(const ConstTensor& logits, const Tensor& out);

FOOTHILL_API TensorSpec infer_mhc_permutations_backward(const TensorSpec& grad_out,
                                                        const TensorSpec& logits);
FOOTHILL_API Plan plan_mhc_permutations_backward(const Layout& grad_out, const Layout& logits,
                                                 const Layout& grad_logits);
FOOTHILL_API void mhc_permutations_backward(const ConstTensor& grad_out, const ConstTensor& logits,
                                            const Tensor& grad_logits);

}  // namespace foothill
