#pragma once

#include <array>

#include "cuda/launch.cuh"

// Reductions in a fixed order. Every thread of the warp, or of the block, must take part.

namespace foothill::cuda {

inline constexpr unsigned kAllLanes = ~0U;

struct Add {
  template <class T>
  FOOTHILL_DEVICE T operator()(T x, T y) const {
    return x + y;
  }
};

struct Most {
  FOOTHILL_DEVICE float operator()(float x, float y) const { return maximum(x, y); }
};

/// Over each group of neighbouring lanes, whose number is a power of two. All get the result.
template <class T, class Combine = Add>
FOOTHILL_DEVICE T reduce_lanes(T value, int lanes = kWarp, Combine combine = {}) {
  FOOTHILL_UNROLL
  for (int distance = 1; distance < kWarp; distance *= 2) {
    if (distance < lanes) value = combine(value, __shfl_xor_sync(kAllLanes, value, distance));
  }
  return value;
}

/// The shared memory that reduce_block needs.
template <class T = float>
constexpr Index reduction_bytes(Index values, int threads) {
  return values * (threads / kWarp) * Index{sizeof(T)};
}

/// At each step a lane keeps half of its values and hands over the rest, so that there is about one
/// shuffle for each value. The lane's `count` values stand for `results`.
template <int Distance, class T, std::size_t Count, class Combine>
FOOTHILL_DEVICE void reduce_warp_into(T* results, int count, const std::array<T, Count>& values,
                                      Combine combine) {
  if constexpr (Distance == 0) {
    FOOTHILL_UNROLL
    for (int i = 0; i < int{Count}; ++i) {
      if (i < count) results[i] = values[i];
    }
  } else {
    constexpr int kHalf = (Count + 1) / 2;
    const bool upper = (thread_number() & Distance) != 0;
    std::array<T, kHalf> kept;
    FOOTHILL_UNROLL
    for (int i = 0; i < kHalf; ++i) {
      const T low = values[i];
      const T high = values[i + kHalf < int{Count} ? i + kHalf : i];
      kept[i] =
          combine(upper ? high : low, __shfl_xor_sync(kAllLanes, upper ? low : high, Distance));
    }
    reduce_warp_into<Distance / 2>(results + (upper ? kHalf : 0),
                                   upper ? count - kHalf : (count < kHalf ? count : kHalf), kept,
                                   combine);
  }
}

/// Each of the values over the block. Gives a function from a value's number to its result.
template <class T, std::size_t Count, class Combine = Add>
FOOTHILL_DEVICE auto reduce_block(const std::array<T, Count>& values, Combine combine = {}) {
  T* const by_warp = shared_memory<T>();
  reduce_warp_into<kWarp / 2>(by_warp + thread_number() / kWarp * Count, Count, values, combine);
  __syncthreads();
  return [=](int i) {
    T result = by_warp[i];
    for (int warp = 1; warp < thread_count() / kWarp; ++warp)
      result = combine(result, by_warp[warp * Count + i]);
    return result;
  };
}

/// Adds the values of one lane of every warp, in thread_count() floats of shared memory.
FOOTHILL_DEVICE float add_across_warps(float value) {
  auto* const all = shared_memory<float>();
  all[thread_number()] = value;
  __syncthreads();
  float sum = 0;
  for (int i = thread_number() % kWarp; i < thread_count(); i += kWarp) sum += all[i];
  return sum;
}

}  // namespace foothill::cuda
