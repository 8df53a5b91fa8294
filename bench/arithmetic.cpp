#include "arithmetic.h"

#include <benchmark/benchmark.h>

#include "floors.h"
#include "table/gru.h"
#include "table/mhc.h"

namespace foothill::bench {
namespace {

using namespace foothill::testing;

void time_row(benchmark::State& state, const Case& call, double operations) {
  // The references are too slow for more. Smaller rows, and the race, check the same code.
  constexpr double kMostToVerify = 2e9;
  Random random(call.label.size());
  const Arrays arrays = make_arrays(call, random, all_dense, Memory::device);
  const BoundCall bound(call, arrays);
  bound.run();
  if (operations < kMostToVerify) call.verify(arrays, 1);
  for ([[maybe_unused]] const auto once : state) {
    const double seconds = seconds_per_call([&] { bound.run(); });
    state.SetIterationTime(seconds);
    state.counters["floor%"] = 100 * operations / foothill_fma_peak() / seconds;
  }
  state.counters["aclnn_us"] = seconds_per_call([&] { require_success(bound.run_aclnn()); }) * 1e6;
}

void add(std::string_view op, const std::string& label, const Case& call, Index multiply_adds) {
  benchmark::RegisterBenchmark(fmt::format("arithmetic/{}/{}", op, label).c_str(),
                               [=](benchmark::State& state) {
                                 time_row(state, call, 2 * static_cast<double>(multiply_adds));
                               })
      ->UseManualTime()
      ->Iterations(1)
      ->Unit(benchmark::kMicrosecond);
}

}  // namespace

void register_arithmetic_rows() {
  using enum DType;
  // Each pair that differs tenfold in its steps shows that time is linear in them.
  for (const GruConfig& c : {GruConfig{f32, 1, 1, 64, 64},
                             {f32, 1000, 1, 114, 96},
                             {f32, 10000, 1, 114, 96},
                             {f32, 100, 16, 256, 256},
                             {f32, 1000, 16, 256, 256},
                             {f32, 20, 128, 1024, 512},
                             {f16, 20, 128, 1024, 512},
                             {bf16, 20, 128, 1024, 512}}) {
    const std::string label =
        fmt::format("{}/{}x{}x{}x{}", name(c.dtype), c.steps, c.batch, c.input, c.hidden);
    const Index products = c.steps * c.batch * 3 * c.hidden * (c.input + c.hidden);
    add("gru", label, gru_case(c), products);
    add("gru_backward", label, gru_backward_case(c), 2 * products);
  }
  for (const MhcPreConfig& c : {MhcPreConfig{bf16, {1}, 4, 4096},
                                {bf16, {1024}, 4, 4096},
                                {f32, {1024}, 4, 4096},
                                {f16, {256}, 8, 4096}}) {
    const std::string label = fmt::format("{}/{}x{}x{}", name(c.dtype), c.tokens[0], c.n, c.width);
    const Index products = c.tokens[0] * c.n * c.width * (c.projections() + 2);
    add("mhc_pre", label, mhc_pre_case(c), products);
    add("mhc_pre_backward", label, mhc_pre_backward_case(c), 2 * products);
  }
}

}  // namespace foothill::bench
