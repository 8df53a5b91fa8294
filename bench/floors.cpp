#include "floors.h"

#include <omp.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <span>

#include "cpu/targets.h"
#include "foothill/cpu.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "floors.cpp"
#include <benchmark/benchmark.h>
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>

#include "cpu/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace foothill::HWY_NAMESPACE {

constexpr Index kBlockBytes = cpu::kBlockVectors * kVectorBytes;

void read_bytes(const std::byte* source, Index bytes) {
  Bits seen(0);
  for (Index at = 0; at < bytes; at += kBlockBytes) {
    seen = each([](auto a, auto b) FOOTHILL_LAMBDA { return hn::Or(a, b); }, seen,
                bits_of(load_floats<DType::f32>(source + at)));
  }
  Floats::Scalar kept[Floats::kLength];
  store_floats<DType::f32>(floats_of(seen), reinterpret_cast<std::byte*>(kept));
  benchmark::DoNotOptimize(kept);
}

/// With no source it writes a constant.
void write_bytes(std::byte* destination, const std::byte* source, Index bytes, bool streaming) {
  for (Index at = 0; at < bytes; at += kBlockBytes) {
    store_floats<DType::f32>(source == nullptr ? Floats(1) : load_floats<DType::f32>(source + at),
                             destination + at, streaming);
  }
  hwy::FlushStream();
}

/// Returns how many operations it did.
double multiply_adds(float seed) {
  constexpr int kRounds = 100000;
  const Floats factor(seed);
  // Twelve independent chains fill two pipes of latency 4, with room to spare.
  const auto distinct = [](float first) FOOTHILL_LAMBDA {
    return Floats(splat<float>(first), splat<float>(first + 1), splat<float>(first + 2),
                  splat<float>(first + 3));
  };
  Floats a = distinct(0);
  Floats b = distinct(4);
  Floats c = distinct(8);
  for (int round = 0; round < kRounds; ++round) {
    a = multiply_add(a, factor, factor);
    b = multiply_add(b, factor, factor);
    c = multiply_add(c, factor, factor);
  }
  Floats::Scalar kept[Floats::kLength];
  store_floats<DType::f32>(a + b + c, reinterpret_cast<std::byte*>(kept));
  benchmark::DoNotOptimize(kept);
  return 2.0 * 3 * Floats::kLength * kRounds;
}

}  // namespace foothill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace foothill {

HWY_EXPORT(read_bytes);
HWY_EXPORT(write_bytes);
HWY_EXPORT(multiply_adds);

double bench::seconds_per_call(const std::function<void()>& call) {
  constexpr double kSampleSeconds = 5e-4;
  const auto time = [&](Index calls) {
    const auto start = std::chrono::steady_clock::now();
    for (Index i = 0; i < calls; ++i) call();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() /
           static_cast<double>(calls);
  };
  Index calls = 1;
  while (time(calls) * static_cast<double>(calls) < kSampleSeconds) calls *= 2;
  std::array<double, 5> samples{};
  std::ranges::generate(samples, [&] { return time(calls); });
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

namespace {

/// Touched memory in huge pages, kept from one measurement to the next.
std::span<std::byte> scratch(std::size_t bytes) {
  static std::span<std::byte> pages;
  if (pages.size() < bytes) {
    munmap(pages.data(), pages.size());
    void* const fresh =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (fresh == MAP_FAILED) throw std::bad_alloc();
    madvise(fresh, bytes, MADV_HUGEPAGE);
    pages = {static_cast<std::byte*>(fresh), bytes};
    std::ranges::fill(pages, std::byte{1});
  }
  return pages.first(bytes);
}

}  // namespace

double bench::foothill_floor_seconds(double bytes_read, double bytes_written) {
  // No call can beat any one of the three.
  const auto [read, write, copy] = measure_bandwidths(bytes_read + bytes_written);
  return std::max({bytes_read / read, bytes_written / write, (bytes_read + bytes_written) / copy});
}

bench::Bandwidths bench::measure_bandwidths(double bytes) {
  constexpr double kLeastBytes = 65536;
  const std::span<std::byte> memory =
      scratch(static_cast<std::size_t>(std::max(bytes, kLeastBytes)));
  const int threads = cpu::num_threads();
  const Index half = std::ssize(memory) / threads / 2 / cpu::kMaxBlockBytes * cpu::kMaxBlockBytes;
  const auto rate = [&](const auto& work) {
    return static_cast<double>(2 * half * threads) / seconds_per_call([&] {
#pragma omp parallel num_threads(threads)
             work(memory.data() + 2 * half * omp_get_thread_num());
           });
  };
  const auto write = HWY_DYNAMIC_DISPATCH(write_bytes);
  const auto best_of_both_stores = [&](const auto& work) {
    return std::max(rate([&](std::byte* own) { work(own, false); }),
                    rate([&](std::byte* own) { work(own, true); }));
  };
  return {.read = rate([&](std::byte* own) { HWY_DYNAMIC_DISPATCH(read_bytes)(own, 2 * half); }),
          .write = best_of_both_stores(
              [&](std::byte* own, bool streaming) { write(own, nullptr, 2 * half, streaming); }),
          .copy = best_of_both_stores(
              [&](std::byte* own, bool streaming) { write(own + half, own, half, streaming); })};
}

double bench::foothill_fma_peak() {
  double operations = 0;
  const double seconds = seconds_per_call([&] {
    operations = 0;
#pragma omp parallel num_threads(cpu::num_threads()) reduction(+ : operations)
    operations += HWY_DYNAMIC_DISPATCH(multiply_adds)(0.5F);
  });
  return operations / seconds;
}

}  // namespace foothill
#endif
