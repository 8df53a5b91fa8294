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

template <DType T, int Inputs, bool HasBase>
void mix_token(const Mix& mix, Index token, Index bytes) {
  constexpr Order kOrder = HasBase ? Order::memory : kFastestOrder<T>;
  const int outputs = mix.output_count;
  const int partners = HasBase ? 0 : mix.partner_count;
  const bool streaming = mix.streaming;
  const bool prefetches = mix.tokens_ahead != 0 || mix.bytes_ahead != 0;
  const float* const weights = mix.weights + token * outputs * Inputs;
  V dots[kMaxMixed][Inputs];
  for (int p = 0; p < partners; ++p)
    unrolled<Inputs>([&](int i) FOOTHILL_LAMBDA { dots[p][i] = hn::Zero(Tag<float>()); });

  for (Index at = 0; at < bytes; at += kBlockBytes<T>) {
    const auto load = [&](cpu::Rows<const std::byte> rows) FOOTHILL_LAMBDA {
      const std::byte* const source = rows[token] + at;
      for (Index line = 0; prefetches && line < kBlockBytes<T>; line += cpu::kLineBytes)
        cpu::prefetch_far(source, mix.tokens_ahead * rows.pitch + mix.bytes_ahead + line);
      return load_block<T, kOrder>(source, bytes - at);
    };
    const auto in = [&]<int... I>(std::integer_sequence<int, I...>) FOOTHILL_LAMBDA {
      return std::array{load(mix.inputs[I])...};
    }(std::make_integer_sequence<int, Inputs>());

    for (int p = 0; p < partners; ++p) {
      const Floats y = load(mix.partners[p]);
      unrolled<Inputs>([&](int i) FOOTHILL_LAMBDA {
        const Floats& x = in[i];
        const V block =
            hn::MulAdd(x.d, y.d, hn::MulAdd(x.c, y.c, hn::MulAdd(x.b, y.b, hn::Mul(x.a, y.a))));
        dots[p][i] = hn::Add(dots[p][i], block);
      });
    }
    for (int j = 0; j < outputs; ++j) {
      const float* const own = weights + j * Inputs;
      Floats sum = in[0] * Floats(own[0]);
      unrolled<Inputs - 1>(
          [&](int i) FOOTHILL_LAMBDA { sum = multiply_add(in[i + 1], Floats(own[i + 1]), sum); });
      if constexpr (HasBase)
        sum = sum + load_floats<DType::f32>(mix.base[token] + at * (32 / bits(T)));
      store_block<T, kOrder>(sum, mix.outputs[j][token] + at, bytes - at, streaming);
    }
  }
  for (int p = 0; p < partners; ++p) {
    for (int i = 0; i < Inputs; ++i)
      mix.dots[(token * partners + p) * Inputs + i] += total(dots[p][i]);
  }
}

template <DType T, int Inputs, bool HasBase>
void mix_tokens(const Mix& mix, cpu::TileSize size) {
  for (Index token = 0; token < size.rows; ++token)
    mix_token<T, Inputs, HasBase>(mix, token, bytes_of(size.columns, T));
}

template <DType T>
float widen_row(std::byte* wide, const std::byte* x, const std::byte* gamma, Index count) {
  Floats squares(0);
  for (Index at = 0; at < count; at += Floats::kLength) {
    Floats block = load_block<T, Order::memory>(x + bytes_of(at, T), bytes_of(count - at, T));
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
