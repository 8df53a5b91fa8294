#include <algorithm>
#include <cmath>
#include <map>

#include "aclnnop/aclnn_dynamic_quant.h"
#include "aclnnop/aclnn_dynamic_quant_v2.h"
#include "aclnnop/aclnn_dynamic_quant_v3.h"
#include "aclnnop/aclnn_dynamic_quant_v4.h"
#include "table/table.h"

namespace foothill::testing {
namespace {

using enum DType;
using enum QuantMode;

constexpr std::array kCodes{i8, i4, i32, f8_e4m3, f8_e5m2, hif8};
constexpr Index kGroups = 4;

enum class Smoothing : std::uint8_t { none, plain, groups };

struct Variant {
  TensorSpec x;
  DType codes = i8;
  QuantOptions options{};
  Smoothing smoothing = Smoothing::none;

  Index columns() const { return x.shape.back(); }
  Index rows() const { return x.shape[x.shape.rank() - 2]; }
  DType code_dtype() const { return codes == i32 ? i4 : codes; }
  const char* mode_name() const {
    return std::array{"pertoken", "perchannel", "pertensor"}.at(static_cast<int>(options.mode));
  }

  TensorSpec values() const {
    TensorSpec spec{codes, x.shape};
    if (codes == i32) spec.shape.back() /= 8;
    return spec;
  }

  TensorSpec scale() const {
    Shape shape(std::span(x.shape.begin(), x.shape.end() - 1));
    if (options.mode == per_channel) shape.back() = columns();
    return {f32, options.mode == per_tensor ? Shape{1} : shape};
  }

  TensorSpec offset() const { return options.symmetric ? TensorSpec{} : scale(); }

  TensorSpec smooth() const {
    if (smoothing == Smoothing::groups) return {x.dtype, {kGroups, columns()}};
    return smoothing == Smoothing::none
               ? TensorSpec{}
               : TensorSpec{x.dtype, {options.mode == per_channel ? rows() : columns()}};
  }

  Index set_size() const {
    return options.mode == per_tensor ? element_count(x.shape)
                                      : (options.mode == per_token ? columns() : rows());
  }

  Index member(Index set, Index k) const {
    if (options.mode != per_channel) return set * set_size() + k;
    return (set / columns() * rows() + k) * columns() + set % columns();
  }

  double level(const Array& array, Index i) const {
    return codes == i32 ? decode(i4, (array.code(i / 8) >> (i % 8 * 4)) & 0xF) : array[i];
  }

  std::string label() const {
    return fmt::format("{}/{}/{}/{}{}{}", name(x.dtype), name(codes), mode_name(),
                       options.symmetric ? "sym" : "asym",
                       std::array{"", "/smooth", "/groups"}.at(static_cast<int>(smoothing)),
                       options.hif8_max > 0 ? "/max" : "");
  }
};

double smoothed(const Variant& v, const Arrays& t, Index i) {
  if (v.smoothing == Smoothing::none) return t[0][i];
  const Index row = i / v.columns();
  Index group = 0;
  while (t[2].present() && t[2][group] <= static_cast<double>(row)) ++group;
  return rounded(
      f32, t[0][i] * t[1][v.options.mode == per_channel ? row % v.rows()
                                                        : group * v.columns() + i % v.columns()]);
}

void verify_set(const Variant& v, const Arrays& t, Index set, Index step) {
  static const std::map<DType, double> tops{
      {i8, 127}, {i4, 7}, {f8_e4m3, 448}, {f8_e5m2, 57344}, {hif8, 32768}};
  const double top =
      v.codes == hif8 && v.options.hif8_max > 0 ? v.options.hif8_max : tops.at(v.code_dtype());
  const double bottom = is_float(v.codes) ? -top : -top - 1;

  double least = v.set_size() == 0 ? 0 : smoothed(v, t, v.member(set, 0));
  double most = least;
  bool finite = true;
  for (Index k = 0; k < v.set_size(); ++k) {
    const double value = smoothed(v, t, v.member(set, k));
    finite = finite && std::isfinite(value);
    least = std::min(least, value);
    most = std::max(most, value);
  }
  const double spacing = (most - least) / (top - bottom);
  const bool centred = v.options.symmetric || rounded(f32, spacing) == 0;
  const double magnitude = v.options.symmetric ? std::max(most, -least) : std::abs(most);
  expect_element(t[4], set, finite ? (centred ? magnitude / top : spacing) : std::nan(""),
                 {.ulps = 2});

  const double scale = t[4][set];
  const double offset = v.options.symmetric ? 0 : t[5][set];
  if (!v.options.symmetric) {
    expect_element(t[5], set, finite && !centred ? top - most / scale : 0,
                   {.ulps = 2, .absolute = top * 0x1p-22});
  }
  for (Index k = 0; k < v.set_size(); k += step) {
    const Index i = v.member(set, k);
    const double quotient = scale > 0 ? smoothed(v, t, i) / scale : 0;
    // f32 arithmetic may land on either side of a tie that it comes this close to.
    const double slack = (std::abs(quotient) + std::abs(offset)) * 0x1p-22;
    const auto nearest = [&](double y) {
      return rounded(v.code_dtype(), std::clamp(y, bottom, top));
    };
    const double got = v.level(t[3], i);
    if (const bool fits =
            got >= nearest(quotient + offset - slack) && got <= nearest(quotient + offset + slack);
        !fits) {
      throw Mismatch(fmt::format("value {} is {}, but should be the nearest to {}", i, got,
                                 quotient + offset));
    }
  }
}

/// The oldest entry that can make the call.
AclnnEntry entry_for(const Variant& v) {
  const bool symmetric = v.options.symmetric;
  if (v.options.hif8_max != 0) {
    return {[=](aclTensor* const* t, auto... tail) {
              return aclnnDynamicQuantV4GetWorkspaceSize(t[0], t[1], t[2], 0, symmetric,
                                                         v.mode_name(), v.options.hif8_max, t[3],
                                                         t[4], t[5], tail...);
            },
            aclnnDynamicQuantV4};
  }
  if (v.options.mode != per_token) {
    return {[=](aclTensor* const* t, auto... tail) {
              return aclnnDynamicQuantV3GetWorkspaceSize(t[0], t[1], t[2], 0, symmetric,
                                                         v.mode_name(), t[3], t[4], t[5], tail...);
            },
            aclnnDynamicQuantV3};
  }
  if (!symmetric || v.smoothing == Smoothing::groups) {
    return {[](aclTensor* const* t, auto... tail) {
              return aclnnDynamicQuantV2GetWorkspaceSize(t[0], t[1], t[2], 0, t[3], t[4], t[5],
                                                         tail...);
            },
            aclnnDynamicQuantV2};
  }
  return {[](aclTensor* const* t, auto... tail) {
            return aclnnDynamicQuantGetWorkspaceSize(t[0], t[1], t[3], t[4], tail...);
          },
          aclnnDynamicQuant};
}

Case quantize(const Variant& v) {
  const TensorSpec groups =
      v.smoothing == Smoothing::groups ? TensorSpec{i32, {kGroups}} : TensorSpec{};
  return {v.label(),
          {v.x, v.smooth(), groups},
          {v.values(), v.scale(), v.offset()},
          [=](const Layouts& t) {
            return plan_dynamic_quant(t[0], t[1], t[2], t[3], t[4], t[5], v.options);
          },
          [=](const Arrays& t, Index step) {
            for (Index set = 0; set < t[4].size(); set += step)
              verify_set(v, t, set, v.options.mode == per_tensor ? step : 1);
          },
          entry_for(v),
          [](const Arrays& t, Random& random) {
            if (!t[2].present()) return;
            std::vector<Index> ends(kGroups, t[4].size());
            std::generate(ends.begin(), ends.end() - 1,
                          [&] { return random() % (t[4].size() + 1); });
            std::ranges::sort(ends);
            for (Index group = 0; group < kGroups; ++group) t[2].set_code(group, ends[group]);
          },
          v.set_size()};
}

Case dequantize(const Variant& v) {
  return {v.label(),
          {v.values(), v.scale(), v.offset()},
          {v.x},
          [=](const Layouts& t) { return plan_dequantize(t[0], t[1], t[2], t[3], v.options.mode); },
          [=](const Arrays& t, Index step) {
            for (Index set = 0; set < t[1].size(); set += step) {
              for (Index k = 0; k < v.set_size(); k += v.options.mode == per_tensor ? step : 1) {
                const Index i = v.member(set, k);
                const double centred =
                    rounded(f32, v.level(t[0], i) - (t[2].present() ? t[2][set] : 0));
                expect_element(t[3], i, rounded(f32, centred * t[1][set]));
              }
            }
          }};
}

std::vector<Variant> plain_variants(const Shape& shape) {
  std::vector<Variant> all;
  for (const DType dtype : kFloatDTypes) {
    for (const DType codes : kCodes) {
      TensorSpec x{dtype, shape};
      x.shape.back() = round_up(shape.back(), codes == i32 ? 8 : (codes == i4 ? 2 : 1));
      for (const QuantMode mode : {per_token, per_channel, per_tensor}) {
        for (const bool symmetric : {true, false}) all.push_back({x, codes, {mode, symmetric}});
      }
    }
  }
  return all;
}

std::vector<Case> quantize_cases(const Shape& shape) {
  std::vector<Case> cases;
  for (const Variant& v : plain_variants(shape)) {
    cases.push_back(quantize(v));
    cases.push_back(quantize({v.x, v.codes, v.options, Smoothing::plain}));
    if (v.options.mode != per_token) continue;
    cases.push_back(quantize({v.x, v.codes, v.options, Smoothing::groups}));
    if (v.codes == hif8)
      cases.push_back(quantize({v.x, hif8, {per_token, v.options.symmetric, 15}}));
  }
  return cases;
}

std::vector<Case> dequantize_cases(const Shape& shape) {
  std::vector<Case> cases;
  std::ranges::transform(plain_variants(shape), std::back_inserter(cases), dequantize);
  return cases;
}

std::vector<Refusal> quantize_refusals() {
  using enum Error::Kind;
  const TensorSpec x{f16, {4, 6}};
  const Case good = quantize({x});
  const Case grouped = quantize({x, i8, {}, Smoothing::groups});
  const Case by_column = quantize({x, i8, {per_channel}});
  const auto with_ends = [&](const std::array<double, kGroups>& ends) {
    Case call = grouped;
    call.prepare = [ends](const Arrays& t, Random&) {
      for (Index group = 0; group < kGroups; ++group) t[2].set(group, ends.at(group));
    };
    return call;
  };
  const std::string why = ": the entries are cumulative row ends, and x has 4 rows";
  return {
      {with_tensor(good, 0, {f64, {4, 6}}), dtype,
       "x is f64[4, 6], but its dtype must be f32, f16 or bf16"},
      {with_tensor(good, 0, {f16, {6}}), value, "x is f16[6], but its rank must be 2 to 8"},
      {with_tensor(good, 1, {f32, {6}}), dtype,
       "smooth_scales is f32[6], but its dtype must be f16"},
      {with_tensor(by_column, 1, {f16, {6}}), value,
       "smooth_scales is f16[6], but its shape must be [4]"},
      {with_tensor(good, 3, {u8, {4, 6}}), dtype,
       "values is u8[4, 6], but its dtype must be f8_e4m3, f8_e5m2, hif8, i4, i8 or i32"},
      {with_tensor(good, 3, {i32, {4, 1}}), value,
       "x has length 6 on axis 1, which must be a multiple of 8 (x is f16[4, 6])"},
      {quantize({{f16, {4, 7}}, i4}), value,
       "x has length 7 on axis 1, which must be even (x is f16[4, 7])"},
      {with_tensor(good, 4, {f32, {4, 1}}), value, "scale is f32[4, 1], but its shape must be [4]"},
      {with_tensor(good, 4, {}), missing, "scale is left out, but is required"},
      {with_tensor(by_column, 5, {f32, {6}}), value,
       "offset is given, but symmetric quantisation must leave it out"},
      {with_tensor(quantize({x, i8, {per_tensor, false}}), 5, {}), value,
       "offset is left out, but asymmetric quantisation needs it"},
      {quantize({x, hif8, {per_token, true, 40000}}), value,
       "hif8_max is 40000, but must be 0 to 32768"},
      {quantize({x, hif8, {per_token, true, std::nanf("")}}), value,
       "hif8_max is nan, but must be 0 to 32768"},
      {with_tensor(grouped, 1, {}), value, "group_index is given, but needs smooth_scales too"},
      {with_tensor(grouped, 2, {i32, {0}}), value,
       "group_index is i32[0], but must be a list of one or more row ends"},
      {with_tensor(grouped, 2, {f32, {4}}), dtype,
       "group_index is f32[4], but its dtype must be i32 or i64"},
      {with_tensor(grouped, 2, {i32, {3}}), value,
       "smooth_scales is f16[4, 6], but its shape must be [3, 6]"},
      {with_tensor(by_column, 2, {i32, {4}}), value,
       "group_index is given, but only the per-token mode takes it"},
      {with_ends({-1, 2, 3, 4}), value, "group_index[0] is -1, but must be 0 to 4" + why},
      {with_ends({2, 1, 3, 4}), value, "group_index[1] is 1, but must be 2 to 4" + why},
      {with_ends({1, 2, 9, 4}), value, "group_index[2] is 9, but must be 2 to 4" + why},
      {with_ends({1, 1, 1, 1}), value, "group_index[3] is 1, but must be 4" + why}};
}

std::vector<Refusal> dequantize_refusals() {
  using enum Error::Kind;
  const Case good = dequantize({{f16, {4, 16}}, i32});
  return {{with_tensor(good, 3, {f16, {4, 2}}), value,
           "out is f16[4, 2], but its shape must be [4, 16]"},
          {with_tensor(good, 3, {i8, {4, 16}}), dtype,
           "out is i8[4, 16], but its dtype must be f32, f16 or bf16"},
          {with_tensor(good, 2, {f32, {1}}), value, "offset is f32[1], but its shape must be [4]"}};
}

const Row quantize_row({"dynamic_quant", quantize_cases, quantize_refusals});
const Row dequantize_row({"dequantize", dequantize_cases, dequantize_refusals});

}  // namespace
}  // namespace foothill::testing
