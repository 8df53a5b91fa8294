#include <algorithm>
#include <array>

#include "aclnn/adapter.h"
#include "aclnnop/aclnn_mhc_pre.h"
#include "aclnnop/aclnn_mhc_pre_backward.h"
#include "aclnnop/aclnn_mhc_pre_backward_v2.h"
#include "aclnnop/aclnn_mhc_pre_sinkhorn.h"
#include "aclnnop/aclnn_mhc_pre_sinkhorn_backward.h"
#include "aclnnop/aclnn_mhc_pre_v2.h"
#include "foothill/mhc.h"

using namespace foothill::aclnn;
using foothill::MhcPreOptions;
using foothill::Plan;
using foothill::acl::Failure;

namespace {

using enum Need;

Plan plan_forward(const Layouts& t, const MhcPreOptions& options) {
  // A program passes hPost and hRes even to a form that has none.
  const auto of_part = [&](int64_t part, const foothill::Layout& output) {
    return t[2].shape.rank() == 1 && t[2].shape[0] < part ? foothill::Layout() : output;
  };
  return foothill::plan_mhc_pre(
      {t[0], t[1], t[2], t[3], t[4], t[5]},
      {t[6], of_part(2, t[7]), of_part(3, t[8]), t[9], t[10], t[11], t[12], t[13]}, options);
}

Plan plan_backward(const Layouts& t, const MhcPreOptions& options) {
  return foothill::plan_mhc_pre_backward(
      {t[0], t[1], t[2], t[3], t[4], t[5]},
      {t[6], t[7], t[8], t[9], t[10], t[11], t[12], t[13], t[14], t[15], t[16]},
      {t[17], t[18], t[19], t[20], t[21], t[22]}, options);
}

TensorArgument in_v2(std::string_view function, const TensorArgument& argument) {
  return function.contains("V2") ? argument : TensorArgument{};
}

/// The other mode only permits cheaper products.
void expect_mode(int64_t mode) {
  if (mode != 0 && mode != 1)
    throw Failure(ACLNN_ERR_PARAM_INVALID, "opImplMode is {}, but must be 0 or 1", mode);
}

aclnnStatus pre(const char* function, const aclTensor* x, const aclTensor* phi,
                const aclTensor* alpha, const aclTensor* bias, const aclTensor* gammaOptional,
                double normEps, double hcEps, int64_t opImplMode, aclTensor* hIn, aclTensor* hPost,
                aclTensor* hRes, aclTensor* invRmsOptional, aclTensor* hMixOptional,
                aclTensor* hPreOptional, uint64_t* workspaceSize, aclOpExecutor** executor) {
  const Signature signature{{{"x", x},
                             {"phi", phi},
                             {"alpha", alpha},
                             {"bias", bias},
                             {"gammaOptional", gammaOptional, "gamma", optional},
                             {}},
                            {{"hIn", hIn, "h_in"},
                             {"hPost", hPost, "h_post"},
                             {"hRes", hRes, "h_res", optional},
                             {"hPreOptional", hPreOptional, "h_pre", optional},
                             {"hMixOptional", hMixOptional, "h_mix", optional},
                             {"invRmsOptional", invRmsOptional, "inv_rms", optional},
                             {},
                             {}},
                            {{"normEps", &normEps, "norm_eps"}, {"hcEps", &hcEps, "hc_eps"}},
                            0,
                            {"x", "phi", "alpha", "bias", "gammaOptional", "hIn", "hPost", "hRes",
                             "invRmsOptional", "hMixOptional", "hPreOptional"}};
  return first_phase(function, signature, workspaceSize, executor, [&](const Layouts& t) {
    expect_mode(opImplMode);
    const auto given =
        std::ranges::count(std::array{t[9].present(), t[10].present(), t[11].present()}, true);
    if (given % 3 != 0) {
      throw Failure(
          ACLNN_ERR_PARAM_INVALID,
          "{} of invRmsOptional, hMixOptional and hPreOptional are given, but all or none must be",
          given);
    }
    return plan_forward(t, {static_cast<float>(normEps), static_cast<float>(hcEps)});
  });
}

aclnnStatus pre_backward(const char* function, const aclTensor* x, const aclTensor* phi,
                         const aclTensor* alpha, const aclTensor* gradHIn,
                         const aclTensor* gradHPost, const aclTensor* gradHRes,
                         const aclTensor* invRms, const aclTensor* hMix, const aclTensor* hPre,
                         const aclTensor* hPost, const aclTensor* gammaOptional,
                         const aclTensor* gradXPostOptional, float hcEps, int64_t opImplMode,
                         const aclTensor* gradX, const aclTensor* gradPhi,
                         const aclTensor* gradAlpha, const aclTensor* gradBias,
                         const aclTensor* gradGamma, uint64_t* workspaceSize,
                         aclOpExecutor** executor) {
  const Signature signature{
      {{"x", x},
       {"phi", phi},
       {"alpha", alpha},
       {},
       {"gammaOptional", gammaOptional, "gamma", optional},
       {},
       {"gradHIn", gradHIn, "grad_h_in"},
       {"gradHPost", gradHPost, "grad_h_post"},
       {"gradHRes", gradHRes, "grad_h_res"},
       {},
       {"gradXPostOptional", gradXPostOptional, "grad_x_post", optional},
       {"hMix", hMix, "h_mix"},
       {"invRms", invRms, "inv_rms"},
       {"hPre", hPre, "h_pre"},
       {"hPost", hPost, "h_post"},
       {},
       {}},
      {{"gradX", gradX, "grad_x"},
       {"gradPhi", gradPhi, "grad_phi"},
       {"gradAlpha", gradAlpha, "grad_alpha"},
       {"gradBias", gradBias, "grad_bias"},
       only_if(gammaOptional != nullptr, {"gradGamma", gradGamma, "grad_gamma",
                                          gammaOptional != nullptr ? required : optional}),
       {}},
      {{"hcEps", &hcEps, "hc_eps"}},
      0,
      {"x", "phi", "alpha", "gradHIn", "gradHPost", "gradHRes", "invRms", "hMix", "hPre", "hPost",
       "gammaOptional", "gradXPostOptional", "gradX", "gradPhi", "gradAlpha", "gradBias",
       "gradGamma"}};
  return first_phase(function, signature, workspaceSize, executor, [&](const Layouts& t) {
    expect_mode(opImplMode);
    return plan_backward(t, {.hc_eps = hcEps});
  });
}

aclnnStatus pre_sinkhorn(const char* function, const aclTensor* x, const aclTensor* phi,
                         const aclTensor* alpha, const aclTensor* bias, const aclTensor* premix,
                         int64_t hcMult, int64_t numIters, double hcEps, double normEps,
                         bool needBackward, aclTensor* hin, aclTensor* hPost, aclTensor* hRes,
                         aclTensor* hPre, aclTensor* hcBeforeNorm, aclTensor* invRms,
                         aclTensor* sumOut, aclTensor* normOut, uint64_t* workspaceSize,
                         aclOpExecutor** executor) {
  const Signature signature{{{"x", x},
                             {"phi", phi},
                             {"alpha", alpha},
                             {"bias", bias},
                             {},
                             in_v2(function, {"premix", premix, {}, optional})},
                            {{"hin", hin, "h_in"},
                             {"hPost", hPost, "h_post"},
                             {"hRes", hRes, "h_res"},
                             only_if(needBackward || premix != nullptr, {"hPre", hPre, "h_pre"}),
                             only_if(needBackward, {"hcBeforeNorm", hcBeforeNorm, "h_mix"}),
                             only_if(needBackward, {"invRms", invRms, "inv_rms"}),
                             only_if(needBackward, {"normOut", normOut, "norms"}),
                             only_if(needBackward, {"sumOut", sumOut, "sums"})},
                            {{"numIters", &numIters, "iters"},
                             {"normEps", &normEps, "norm_eps"},
                             {"hcEps", &hcEps, "hc_eps"}},
                            numIters,
                            {"x", "phi", "alpha", "bias", "premix", "hin", "hPost", "hRes", "hPre",
                             "hcBeforeNorm", "invRms", "sumOut", "normOut"}};
  return first_phase(function, signature, workspaceSize, executor, [&](const Layouts& t) {
    const Plan plan =
        plan_forward(t, {static_cast<float>(normEps), static_cast<float>(hcEps), numIters});
    if (const int64_t streams = t[7].shape.back(); hcMult != streams) {
      throw Failure(ACLNN_ERR_PARAM_INVALID, "hcMult is {}, but must be {}, the streams of x",
                    hcMult, streams);
    }
    return plan;
  });
}

aclnnStatus pre_sinkhorn_backward(
    const char* function, const aclTensor* gradHin, const aclTensor* gradHPost,
    const aclTensor* gradHRes, const aclTensor* x, const aclTensor* phi, const aclTensor* alpha,
    const aclTensor* bias, const aclTensor* hPre, const aclTensor* hcBeforeNorm,
    const aclTensor* invRms, const aclTensor* sumOut, const aclTensor* normOut,
    const aclTensor* preMix, const aclTensor* gradPre, double hcEps, const aclTensor* gradX,
    const aclTensor* gradPhi, const aclTensor* gradAlpha, const aclTensor* gradBias,
    const aclTensor* gradPreMix, uint64_t* workspaceSize, aclOpExecutor** executor) {
  const Signature signature{{{"x", x},
                             {"phi", phi},
                             {"alpha", alpha},
                             {"bias", bias},
                             {},
                             in_v2(function, {"preMix", preMix, "premix", optional}),
                             {"gradHin", gradHin, "grad_h_in"},
                             {"gradHPost", gradHPost, "grad_h_post"},
                             {"gradHRes", gradHRes, "grad_h_res"},
                             in_v2(function, {"gradPre", gradPre, "grad_h_pre", optional}),
                             {},
                             {"hcBeforeNorm", hcBeforeNorm, "h_mix"},
                             {"invRms", invRms, "inv_rms"},
                             {"hPre", hPre, "h_pre"},
                             {},
                             {"normOut", normOut, "norms"},
                             {"sumOut", sumOut, "sums"}},
                            {{"gradX", gradX, "grad_x"},
                             {"gradPhi", gradPhi, "grad_phi"},
                             {"gradAlpha", gradAlpha, "grad_alpha"},
                             {"gradBias", gradBias, "grad_bias"},
                             {},
                             in_v2(function, {"gradPreMix", gradPreMix, "grad_premix", optional})},
                            {{"hcEps", &hcEps, "hc_eps"}},
                            0,
                            {"gradHin", "gradHPost", "gradHRes", "x", "phi", "alpha", "bias",
                             "hPre", "hcBeforeNorm", "invRms", "sumOut", "normOut", "preMix",
                             "gradPre", "gradX", "gradPhi", "gradAlpha", "gradBias", "gradPreMix"}};
  return first_phase(function, signature, workspaceSize, executor, [&](const Layouts& t) {
    if ((preMix == nullptr) != (gradPre == nullptr) ||
        (preMix != nullptr && gradPreMix == nullptr)) {
      throw Failure(ACLNN_ERR_PARAM_INVALID,
                    "{} is null, but preMix and gradPre go together, and need gradPreMix",
                    preMix == nullptr ? "preMix" : (gradPre == nullptr ? "gradPre" : "gradPreMix"));
    }
    const int64_t steps = t[16].shape.rank() > 0 ? t[16].shape[0] : 0;
    return plan_backward(
        t, {.hc_eps = static_cast<float>(hcEps),
            .sinkhorn_iters = std::clamp<int64_t>(steps / 2, 1, foothill::kMhcMaxIters)});
  });
}

}  // namespace

aclnnStatus aclnnMhcPreGetWorkspaceSize(const aclTensor* x, const aclTensor* phi,
                                        const aclTensor* alpha, const aclTensor* bias,
                                        const aclTensor* gammaOptional, double normEps,
                                        double hcEps, aclTensor* hIn, aclTensor* hPost,
                                        aclTensor* hRes, aclTensor* invRmsOptional,
                                        aclTensor* hMixOptional, aclTensor* hPreOptional,
                                        uint64_t* workspaceSize, aclOpExecutor** executor) {
  return pre(__func__, x, phi, alpha, bias, gammaOptional, normEps, hcEps, 0, hIn, hPost, hRes,
             invRmsOptional, hMixOptional, hPreOptional, workspaceSize, executor);
}

aclnnStatus aclnnMhcPreV2GetWorkspaceSize(const aclTensor* x, const aclTensor* phi,
                                          const aclTensor* alpha, const aclTensor* bias,
                                          const aclTensor* gammaOptional, double normEps,
                                          double hcEps, int64_t opImplMode, aclTensor* hIn,
                                          aclTensor* hPost, aclTensor* hRes,
                                          aclTensor* invRmsOptional, aclTensor* hMixOptional,
                                          aclTensor* hPreOptional, uint64_t* workspaceSize,
                                          aclOpExecutor** executor) {
  return pre(__func__, x, phi, alpha, bias, gammaOptional, normEps, hcEps, opImplMode, hIn, hPost,
             hRes, invRmsOptional, hMixOptional, hPreOptional, workspaceSize, executor);
}

aclnnStatus aclnnMhcPreBackwardGetWorkspaceSize(
    const aclTensor* x, const aclTensor* phi, const aclTensor* alpha, const aclTensor* gradHIn,
    const aclTensor* gradHPost, const aclTensor* gradHRes, const aclTensor* invRms,
    const aclTensor* hMix, const aclTensor* hPre, const aclTensor* hPost,
    const aclTensor* gammaOptional, const aclTensor* gradXPostOptional, float hcEps,
    const aclTensor* gradX, const aclTensor* gradPhi, const aclTensor* gradAlpha,
    const aclTensor* gradBias, const aclTensor* gradGamma, uint64_t* workspaceSize,
    aclOpExecutor** executor) {
  return pre_backward(__func__, x, phi, alpha, gradHIn, gradHPost, gradHRes, invRms, hMix, hPre,
                      hPost, gammaOptional, gradXPostOptional, hcEps, 0, gradX, gradPhi, gradAlpha,
                      gradBias, gradGamma, workspaceSize, executor);
}

aclnnStatus aclnnMhcPreBackwardV2GetWorkspaceSize(
    const aclTensor* x, const aclTensor* phi, const aclTensor* alpha, const aclTensor* gradHIn,
    const aclTensor* gradHPost, const aclTensor* gradHRes, const aclTensor* invRms,
    const aclTensor* hMix, const aclTensor* hPre, const aclTensor* hPost,
    const aclTensor* gammaOptional, const aclTensor* gradXPostOptional, float hcEps,
    int64_t opImplMode, const aclTensor* gradX, const aclTensor* gradPhi,
    const aclTensor* gradAlpha, const aclTensor* gradBias, const aclTensor* gradGamma,
    uint64_t* workspaceSize, aclOpExecutor** executor) {
  return pre_backward(__func__, x, phi, alpha, gradHIn, gradHPost, gradHRes, invRms, hMix, hPre,
                      hPost, gammaOptional, gradXPostOptional, hcEps, opImplMode, gradX, gradPhi,
                      gradAlpha, gradBias, gradGamma, workspaceSize, executor);
}

aclnnStatus aclnnMhcPreSinkhornGetWorkspaceSize(const aclTensor* x, const aclTensor* phi,
                                                const aclTensor* alpha, const aclTensor* bias,
                                                int64_t hcMult, int64_t numIters, double hcEps,
                                                double normEps, bool needBackward, aclTensor* hin,
                                                aclTensor* hPost, aclTensor* hRes, aclTensor* hPre,
                                                aclTensor* hcBeforeNorm, aclTensor* invRms,
                                                aclTensor* sumOut, aclTensor* normOut,
                                                uint64_t* workspaceSize, aclOpExecutor** executor) {
  return pre_sinkhorn(__func__, x, phi, alpha, bias, nullptr, hcMult, numIters, hcEps, normEps,
                      needBackward, hin, hPost, hRes, hPre, hcBeforeNorm, invRms, sumOut, normOut,
                      workspaceSize, executor);
}

aclnnStatus aclnnMhcPreSinkhornV2GetWorkspaceSize(
    const aclTensor* x, const aclTensor* phi, const aclTensor* alpha, const aclTensor* bias,
    const aclTensor* premix, int64_t hcMult, int64_t numIters, double hcEps, double normEps,
    bool needBackward, bool /*enableHf32*/, aclTensor* hin, aclTensor* hPost, aclTensor* hRes,
    aclTensor* hPre, aclTensor* hcBeforeNorm, aclTensor* invRms, aclTensor* sumOut,
    aclTensor* normOut, uint64_t* workspaceSize, aclOpExecutor** executor) {
  return pre_sinkhorn(__func__, x, phi, alpha, bias, premix, hcMult, numIters, hcEps, normEps,
                      needBackward, hin, hPost, hRes, hPre, hcBeforeNorm, invRms, sumOut, normOut,
                      workspaceSize, executor);
}

aclnnStatus aclnnMhcPreSinkhornBackwardGetWorkspaceSize(
    const aclTensor* gradHin, const aclTensor* gradHPost, const aclTensor* gradHRes,
    const aclTensor* x, const aclTensor* phi, const aclTensor* alpha, const aclTensor* bias,
    const aclTensor* hPre, const aclTensor* hcBeforeNorm, const aclTensor* invRms,
    const aclTensor* sumOut, const aclTensor* normOut, double hcEps, const aclTensor* gradX,
    const aclTensor* gradPhi, const aclTensor* gradAlpha, const aclTensor* gradBias,
    uint64_t* workspaceSize, aclOpExecutor** executor) {
  return pre_sinkhorn_backward(__func__, gradHin, gradHPost, gradHRes, x, phi, alpha, bias, hPre,
                               hcBeforeNorm, invRms, sumOut, normOut, nullptr, nullptr, hcEps,
                               gradX, gradPhi, gradAlpha, gradBias, nullptr, workspaceSize,
                               executor);
}

aclnnStatus aclnnMhcPreSinkhornBackwardV2GetWorkspaceSize(
    const aclTensor* gradHin, const aclTensor* gradHPost, const aclTensor* gradHRes,
    const aclTensor* x, const aclTensor* phi, const aclTensor* alpha, const aclTensor* bias,
    const aclTensor* hPre, const aclTensor* hcBeforeNorm, const aclTensor* invRms,
    const aclTensor* sumOut, const aclTensor* normOut, const aclTensor* preMix,
    const aclTensor* gradPre, double hcEps, bool /*enableHf32*/, const aclTensor* gradX,
    const aclTensor* gradPhi, const aclTensor* gradAlpha, const aclTensor* gradBias,
    const aclTensor* gradPreMix, uint64_t* workspaceSize, aclOpExecutor** executor) {
  return pre_sinkhorn_backward(__func__, gradHin, gradHPost, gradHRes, x, phi, alpha, bias, hPre,
                               hcBeforeNorm, invRms, sumOut, normOut, preMix, gradPre, hcEps, gradX,
                               gradPhi, gradAlpha, gradBias, gradPreMix, workspaceSize, executor);
}

FOOTHILL_SECOND_PHASE(aclnnMhcPre)
FOOTHILL_SECOND_PHASE(aclnnMhcPreV2)
FOOTHILL_SECOND_PHASE(aclnnMhcPreBackward)
FOOTHILL_SECOND_PHASE(aclnnMhcPreBackwardV2)
FOOTHILL_SECOND_PHASE(aclnnMhcPreSinkhorn)
FOOTHILL_SECOND_PHASE(aclnnMhcPreSinkhornV2)
FOOTHILL_SECOND_PHASE(aclnnMhcPreSinkhornBackward)
FOOTHILL_SECOND_PHASE(aclnnMhcPreSinkhornBackwardV2)
