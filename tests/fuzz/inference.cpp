// Gives each inference function the tensors of some valid call, disturbed.

#include <bit>
#include <deque>

#include "fuzz/choices.h"

namespace foothill::testing {
namespace {

constexpr std::size_t kSpecBytes = sizeof(TensorSpec);

template <class T>
using SpecsOf = std::array<TensorSpec, sizeof(T) / kSpecBytes>;

class Arguments {
 public:
  explicit Arguments(Choices& choices) : choices_(choices), specs_(choices.valid_call().inputs) {}

  template <class T>
  T make() {
    if constexpr (std::is_same_v<T, Index>) {
      return choices_.number();
    } else if constexpr (std::is_same_v<T, DType>) {
      return choices_.dtype();
    } else if constexpr (std::is_enum_v<T>) {
      return static_cast<T>(choices_.below(4));
    } else if constexpr (std::is_same_v<T, GegluOptions>) {
      return {choices_.number(), make<Gelu>(), choices_.flag()};
    } else if constexpr (std::is_same_v<T, QuantOptions>) {
      return {make<QuantMode>(), choices_.flag(), real()};
    } else if constexpr (std::is_same_v<T, Blocks>) {
      return {choices_.numbers(), choices_.numbers()};
    } else if constexpr (std::is_same_v<T, GruOptions>) {
      return {choices_.number(), choices_.flag(), choices_.flag(), choices_.flag()};
    } else if constexpr (std::is_same_v<T, SinkhornOptions>) {
      return {choices_.number(), real()};
    } else if constexpr (std::is_same_v<T, MhcPreOptions>) {
      return {real(), real(), choices_.flag() ? std::optional(choices_.number()) : std::nullopt};
    } else if constexpr (std::is_same_v<T, std::span<const TensorSpec>>) {
      std::vector<TensorSpec>& list = lists_.emplace_back(choices_.below(21));
      for (TensorSpec& member : list) member = spec();
      return list;
    } else {  // One spec, or a struct of them.
      SpecsOf<T> members;
      for (TensorSpec& member : members) member = spec();
      return std::bit_cast<T>(members);
    }
  }

 private:
  float real() {
    return choices_.flag() ? -1.0F
                           : (choices_.flag() ? std::numeric_limits<float>::quiet_NaN() : 1e-6F);
  }

  TensorSpec spec() {
    if (choices_.rarely()) next_ = choices_.below(specs_.size());
    TensorSpec spec = specs_[next_++ % specs_.size()];
    std::vector<Index> lengths(spec.shape.begin(), spec.shape.end());
    choices_.disturb(lengths);
    lengths.resize(std::min<std::size_t>(lengths.size(), kMaxRank));
    return {choices_.rarely() ? choices_.dtype() : spec.dtype,
            choices_.rarely() ? Shape::unknown_rank() : Shape(lengths)};
  }

  Choices& choices_;
  std::vector<TensorSpec> specs_;
  std::size_t next_ = 0;
  std::deque<std::vector<TensorSpec>> lists_;
};

template <class Result, class... Parameters>
void call(Result (*infer)(Parameters...), Arguments& arguments) {
  // Braces fix the order.
  const Result result = std::apply(infer, std::tuple<std::decay_t<Parameters>...>{
                                              arguments.make<std::decay_t<Parameters>>()...});
  for (const TensorSpec& spec : std::bit_cast<SpecsOf<Result>>(result)) {
    if (std::ranges::any_of(spec.shape, [](Index length) { return length < kUnknown; }))
      throw Mismatch("inference gave " + to_string(spec));
  }
}

template <auto... Functions>
constexpr std::array kCalls{+[](Arguments& arguments) { call(Functions, arguments); }...};

}  // namespace

int fuzz_inference(Choices choices) {
  const auto infer = choices.one_of(
      kCalls<infer_leaky_relu, infer_leaky_relu_backward, infer_geglu, infer_geglu_backward,
             infer_gated_gelu, infer_gated_gelu_backward, infer_swiglu, infer_swiglu_backward,
             infer_dynamic_quant, infer_dequantize, infer_space_to_batch, infer_batch_to_space,
             infer_gru, infer_gru_backward, infer_mhc_pre, infer_mhc_pre_backward, infer_mhc_post,
             infer_mhc_post_backward, infer_mhc_post_pre, infer_mhc_sinkhorn,
             infer_mhc_sinkhorn_backward, infer_mhc_permutations, infer_mhc_permutations_backward>);
  Arguments arguments(choices);
  try {
    infer(arguments);
    return 1;
  } catch (const Error& error) {
    if (!std::string_view(error.what()).contains(": ")) throw;
    return 0;
  }
}

}  // namespace foothill::testing
