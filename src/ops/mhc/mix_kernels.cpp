#include "ops/mhc/mix_kernels.h"

#include <utility>

#include "core/visit.h"
#include "cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/mhc/mix_kernels.cpp"
#include <hwy/foreach_target.h>

#include "cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace foothill::HWY_NAMESPACE {
namespace {

using mhc::kMaxMixed;
using mhc::Mix;
using V = Vector<float>;

constexpr Index kTurnBytes = 512;

template <DType T>
constexpr Index kBlockBytes = bytes_of(Floats::kLength, T);

/// `left` bytes remain of the row. What passes its end is zero.
template <DType T, Order To>
HWY_INLINE Floats load_block(const std::byte* source, Index left) {
  Tail tail;
  if (HWY_UNLIKELY(left < kBlockBytes<T>)) source = tail.fill<kBlockBytes<T>>(source, left);
  return load_floats<T, To>(source);
}

template <DType T, Order From>
HWY_INLINE void store_block(const Floats& x, std::byte* destination, Index left, bool streaming) {
  if (HWY_LIKELY(left >= kBlockBytes<T>)) return store_floats<T, From>(x, destination, streaming);
  Tail tail;
  store_floats<T, From>(x, tail.data);
  copy_short(destination, tail.data, left);
}

HWY_INLINE float total(V x) { return hn::GetLane(hn::SumOfLanes(Tag<float>(), x)); }

/// One token of a Mix. It is copied out, since any store could otherwise change the Mix.
template <DType T, int Inputs, bool HasBase>
class MixedToken {
 public:
  HWY_INLINE MixedToken(const Mix& mix, Index token)
      : partner_count_(HasBase ? 0 : mix.partner_count),
        output_count_(HasBase ? 1 : mix.output_count),
        streaming_(mix.streaming),
        weights_(mix.weights + token * output_count_ * Inputs),
        base_(mix.base[token]) {
    const auto locate = [&](cpu::Rows<const std::byte> rows) FOOTHILL_LAMBDA {
      return Row{rows[token], mix.tokens_ahead * rows.pitch + mix.bytes_ahead};
    };
    unrolled<Inputs>([&](int i) FOOTHILL_LAMBDA { inputs_[i] = locate(mix.inputs[i]); });
    for (int j = 0; j < output_count_; ++j) outputs_[j] = mix.outputs[j][token];
    for (int p = 0; p < partner_count_; ++p) {
      partners_[p] = locate(mix.partners[p]);
      unrolled<Inputs>([&](int i) FOOTHILL_LAMBDA { dots_[p][i] = hn::Zero(Tag<float>()); });
    }
  }

  HWY_INLINE void mix_block(Index at, Index left, bool prefetches) {
    const Blocks in = load_inputs(at, left, prefetches);
    multiply_partners(in, at, left, prefetches);
    for (int j = 0; j < output_count_; ++j) store_output(j, in, at, left);
  }

  /// Takes whole blocks, and reads them again for each output.
  HWY_INLINE void mix_in_turns(Index begin, Index end) {
    constexpr Index kStep = kBlockBytes<T>;
    for (Index at = begin; partner_count_ > 0 && at < end; at += kStep)
      multiply_partners(load_inputs(at, kStep, false), at, kStep, false);
    for (int j = 0; j < output_count_; ++j) {
      for (Index at = begin; at < end; at += kStep)
        store_output(j, load_inputs(at, kStep, false), at, kStep);
    }
  }

  HWY_INLINE void add_dots(float* sums, Index token) const {
    for (int p = 0; p < partner_count_; ++p) {
      for (int i = 0; i < Inputs; ++i)
        sums[(token * partner_count_ + p) * Inputs + i] += total(dots_[p][i]);
    }
  }

 private:
  static constexpr Order kOrder = HasBase ? Order::memory : kFastestOrder<T>;

  struct Row {
    const std::byte* data;
    Index ahead;
  };

  using Blocks = std::array<Floats, Inputs>;

  static HWY_INLINE Floats load(const Row& row, Index at, Index left, bool prefetches) {
    for (Index line = 0; prefetches && line < kBlockBytes<T>; line += cpu::kLineBytes)
      cpu::prefetch_far(row.data + at, row.ahead + line);
    return load_block<T, kOrder>(row.data + at, left);
  }

  HWY_INLINE Blocks load_inputs(Index at, Index left, bool prefetches) const {
    return [&]<int... I>(std::integer_sequence<int, I...>) FOOTHILL_LAMBDA {
      return Blocks{load(inputs_[I], at, left, prefetches)...};
    }(std::make_integer_sequence<int, Inputs>());
  }

  HWY_INLINE void multiply_partners(const Blocks& in, Index at, Index left, bool prefetches) {
    for (int p = 0; p < partner_count_; ++p) {
      const Floats y = load(partners_[p], at, left, prefetches);
      unrolled<Inputs>([&](int i) FOOTHILL_LAMBDA {
        const Floats& x = in[i];
        const V half = hn::MulAdd(x.b, y.b, hn::Mul(x.a, y.a));
        dots_[p][i] = hn::Add(dots_[p][i], hn::MulAdd(x.d, y.d, hn::MulAdd(x.c, y.c, half)));
      });
    }
  }

  HWY_INLINE void store_output(Index j, const Blocks& in, Index at, Index left) const {
    const float* const own = weights_ + j * Inputs;
    Floats sum = in[0] * Floats(own[0]);
    unrolled<Inputs - 1>(
        [&](int i) FOOTHILL_LAMBDA { sum = multiply_add(in[i + 1], Floats(own[i + 1]), sum); });
    if constexpr (HasBase) sum = sum + load_floats<DType::f32>(base_ + at * (32 / bits(T)));
    store_block<T, kOrder>(sum, outputs_[j] + at, left, streaming_);
  }

  V dots_[kMaxMixed][Inputs];
  Row inputs_[Inputs];
  Row partners_[kMaxMixed];
  std::byte* outputs_[kMaxMixed];
  int partner_count_;
  int output_count_;
  bool streaming_;
  const float* weights_;
  const std::byte* base_;
};

template <DType T, int Inputs, bool HasBase>
void mix_tokens(const Mix& mix, cpu::TileSize size) {
  const Index bytes = bytes_of(size.columns, T);
  const bool prefetches = mix.tokens_ahead != 0 || mix.bytes_ahead != 0;
  for (Index token = 0; token < size.rows; ++token) {
    MixedToken<T, Inputs, HasBase> own(mix, token);
    Index at = 0;
    // The chips that are known to need turns all run this target.
    if constexpr (!HasBase && HWY_TARGET == HWY_AVX2) {
      for (; mix.takes_turns && at + kTurnBytes <= bytes; at += kTurnBytes)
        own.mix_in_turns(at, at + kTurnBytes);
    }
    for (; at + kBlockBytes<T> <= bytes; at += kBlockBytes<T>)
      own.mix_block(at, kBlockBytes<T>, prefetches);
    if (at < bytes) own.mix_block(at, bytes - at, false);
    own.add_dots(mix.dots, token);
  }
}

template <DType T>
float widen_row(std::byte* wide, const std::byte* x, const std::byte* gamma, Index count) {
  Floats squares(0);
  for (Index at = 0; at < count; at += Floats::kLength) {
    Floats block = load_block<T, Order::memory>(x + bits(T) / 8 * at, bits(T) / 8 * (count - at));
    squares = multiply_add(block, block, squares);
    if (gamma != nullptr)
      block = block * load_block<DType::f32, Order::memory>(gamma + 4 * at, 4 * (count - at));
    store_floats<DType::f32>(block, wide + 4 * at);
  }
  return total(hn::Add(hn::Add(squares.a, squares.b), hn::Add(squares.c, squares.d)));
}

template <DType T, int... I>
constexpr auto plain_kernels(std::integer_sequence<int, I...> /*counts*/) {
  return std::array{&mix_tokens<T, I + 1, false>...};
}

}  // namespace

mhc::MixKernel mix_kernel(DType dtype, Index inputs, bool has_base) {
  return visit_float(dtype, [=]<DType T>() {
    static constexpr auto kPlain = plain_kernels<T>(std::make_integer_sequence<int, kMaxMixed>());
    if (has_base) return inputs == 2 ? &mix_tokens<T, 2, true> : &mix_tokens<T, 3, true>;
    return kPlain.at(inputs - 1);
  });
}

mhc::WidenKernel widen_kernel(DType dtype) {
  return visit_float(dtype, []<DType T>() { return &widen_row<T>; });
}

}  // namespace foothill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace foothill {

HWY_EXPORT(mix_kernel);
HWY_EXPORT(widen_kernel);

mhc::MixKernel mhc::mix_kernel(DType dtype, Index inputs, bool has_base) {
  return HWY_DYNAMIC_DISPATCH(mix_kernel)(dtype, inputs, has_base);
}

mhc::WidenKernel mhc::widen_kernel(DType dtype) {
  return HWY_DYNAMIC_DISPATCH(widen_kernel)(dtype);
}

}  // namespace foothill
#endif
