#pragma once

#include <array>

#include "foothill/geglu.h"

namespace foothill {

/// With Q(t) the share of the form's distribution beyond t >= 0:
///   kLogTail      log2 Q(t)
///   kClamp        the t at which that polynomial reaches -127, so that Q is zero
///   kSlopeFactor  GELU'(-t) / Q(t)
/// Each is only as exact as a result of its dtype needs. From tools/fit_polynomials.py.
template <Gelu Form, DType Result>
struct GeluFit;

template <>
struct GeluFit<Gelu::erf, DType::f32> {
  static constexpr float kClamp = 10.308536F;
  static constexpr std::array kLogTail{-1.0F,           -1.1511078F,   -0.45918223F,
                                       -0.052580733F,   0.0071909437F, -0.00023739219F,
                                       -0.00014372435F, 3.030087e-05F, -2.0676719e-06F};
  static constexpr std::array kSlopeFactor{
      1.0F,           -0.79788136F,  -0.63666236F,    -0.108799815F,  0.018614832F,   0.0009264305F,
      -0.0019396286F, 0.0007591299F, -0.00017432724F, 2.3223447e-05F, -1.3650731e-06F};
};

template <>
struct GeluFit<Gelu::erf, DType::f16> {
  static constexpr float kClamp = 11.971021F;
  static constexpr std::array kLogTail{-1.0F,         -1.1501849F,  -0.46221155F,
                                       -0.049580544F, 0.006219053F, -0.00036061733F};
  static constexpr std::array kSlopeFactor{
      1.0F, -0.7976255F, -0.6373615F, -0.10901951F, 0.021085653F, -0.0023004909F, 0.000102416816F};
};

template <>
struct GeluFit<Gelu::erf, DType::bf16> {
  static constexpr float kClamp = 12.106826F;
  static constexpr std::array kLogTail{-1.0F,         -1.1497073F,   -0.46349153F,
                                       -0.048535287F, 0.0058879713F, -0.00032492218F};
  static constexpr std::array kSlopeFactor{1.0F,        -0.796437F,   -0.6421897F,
                                           -0.1021186F, 0.016879471F, -0.0011959791F};
};

template <>
struct GeluFit<Gelu::tanh, DType::f32> {
  static constexpr float kClamp = 9.807682F;
  static constexpr std::array kLogTail{-1.0F,           -1.1511075F,    -0.4591615F,
                                       -0.051857658F,   0.0088287825F,  -0.002023278F,
                                       0.001641234F,    -0.0013535832F, 0.00046064332F,
                                       -7.7824385e-05F, 6.545075e-06F,  -2.1735391e-07F};
  static constexpr std::array kSlopeFactor{1.0F,           -0.7978862F,     -0.6365801F,
                                           -0.10735263F,   0.0224349F,      -0.0024281908F,
                                           0.00073188765F, -0.0014853034F,  -0.0001685721F,
                                           0.00044817617F, -0.00015215397F, 2.176163e-05F,
                                           -1.1875599e-06F};
};

template <>
struct GeluFit<Gelu::tanh, DType::f16> {
  static constexpr float kClamp = 13.035037F;
  static constexpr std::array kLogTail{-1.0F,          -1.152714F,     -0.44944414F,
                                       -0.07109365F,   0.025353005F,   -0.007549872F,
                                       0.00078304036F, -2.5163743e-05F};
  static constexpr std::array kSlopeFactor{1.0F,          -0.7983103F,   -0.6344239F,
                                           -0.10970322F,  0.018586643F,  0.00845443F,
                                           -0.008881831F, 0.0020128272F, -0.00014852131F};
};

template <>
struct GeluFit<Gelu::tanh, DType::bf16> {
  static constexpr float kClamp = 9.510505F;
  static constexpr std::array kLogTail{-1.0F,         -1.1380839F,   -0.4999709F,
                                       -0.013373087F, -0.004174575F, -0.00031227825F};
  static constexpr std::array kSlopeFactor{1.0F,         -0.8164891F,   -0.5376782F,
                                           -0.30109507F, 0.20065583F,   -0.082054265F,
                                           0.014865762F, -0.0010482286F};
};

}  // namespace foothill
