// Times the table's cases against this machine's floors. A row is named
// scenario/operator/dtype/mode, and is checked against its reference before it is timed.

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ostream>

#include "arithmetic.h"
#include "floors.h"
#include "table/table.h"

namespace foothill::bench {
namespace {

using namespace foothill::testing;

constexpr Index kKiB = 1024;
constexpr Index kMiB = kKiB * kKiB;

// The rows that run when no filter is given. All of them would take over an hour.
constexpr const char* kSample =
    "^arithmetic/|^(tiny|large)/(leaky_relu(_backward)?/b?f(16|32)|geglu(_backward)?/[^/]*/"
    "(erf|tanh)(/saved)?|swiglu(_backward)?/[^/]*/dim-1|"
    "(dynamic_quant|dequantize)/[^/]*/(i8|i4|f8_e4m3)/pertoken/sym|"
    "mhc_post(_backward)?/[^/]*/n4|"
    "(space_to_batch|batch_to_space)/(u8|f32)/channels(1|3|64)/block2)/iterations";

struct Scenario {
  std::string_view name;
  Index bytes;  // Read and written by one call.
  Index width;
  View input = View::dense;  // Of the first input, and the next of the first output.
  View output = View::dense;
};

/// Well past the point at which the library stops using the cache, whatever that is here.
Index beyond_cache() { return std::max(256 * kMiB, 10 * cpu::streaming_threshold()); }

std::vector<Scenario> scenarios() {
  const Index large = beyond_cache();
  return {{"tiny", 0, 16},
          {"small", 128 * kKiB, 2048},
          {"cached", 8 * kMiB, 4096},
          {"large", large, 4096},
          {"large_odd", large, 1001, View::misaligned, View::misaligned},
          {"large_narrow", large, 128},
          {"cached_narrow", 8 * kMiB, 3, View::padded},
          {"cached_padded", 8 * kMiB, 1001, View::padded, View::padded},
          {"cached_every_other", 8 * kMiB, 1024, View::every_other},
          {"cached_transposed", 8 * kMiB, 1000, View::transposed},
          {"cached_reversed", 8 * kMiB, 1000, View::reversed},
          {"cached_transposed_out", 8 * kMiB, 1000, View::dense, View::transposed}};
}

double bytes_in(const std::vector<TensorSpec>& specs) {
  Index bytes = 0;
  for (const TensorSpec& spec : specs) bytes += bytes_of(element_count(spec.shape), spec.dtype);
  return static_cast<double>(bytes);
}

/// The case at the scenario's size, in matrices of at most 256 rows.
Case sized_case(const Operator& op, std::size_t number, const Scenario& scenario) {
  constexpr Index kRows = 256;
  if (scenario.bytes == 0) return op.cases({2, scenario.width})[number];
  const Case matrix = op.cases({1, kRows, scenario.width})[number];
  const auto rows = static_cast<Index>(static_cast<double>(scenario.bytes * kRows) /
                                       (bytes_in(matrix.inputs) + bytes_in(matrix.outputs)));
  return op.cases({std::max<Index>((rows + kRows / 2) / kRows, 1),
                   std::clamp<Index>(rows, 1, kRows), scenario.width})[number];
}

Arrays arrays_for(const Case& call, View input, View output) {
  Random random(1);
  const auto view_of = [&](std::size_t i) {
    return i == 0 ? input : (i == call.inputs.size() ? output : View::dense);
  };
  return make_arrays(call, random, view_of, Memory::device);
}

/// A call's time over that of the same call on dense tensors. They take turns, as the cache
/// settles.
double over_dense(const Case& call, const BoundCall& strided) {
  const Arrays arrays = arrays_for(call, View::dense, View::dense);
  const BoundCall dense(call, arrays);
  std::array<double, 3> ratios{};
  std::ranges::generate(ratios, [&] {
    const auto settled = [](const BoundCall& bound) {
      seconds_per_call([&] { bound.run(); });
      return seconds_per_call([&] { bound.run(); });
    };
    return settled(strided) / settled(dense);
  });
  std::ranges::sort(ratios);
  return ratios[1];
}

void time_row(benchmark::State& state, const Operator& op, std::size_t number,
              const Scenario& scenario) {
  const Case call = sized_case(op, number, scenario);
  const Arrays arrays = arrays_for(call, scenario.input, scenario.output);
  const BoundCall bound(call, arrays);
  bound.run();
  call.verify(arrays, scenario.bytes > kMiB ? 997 : 1);

  double seconds = 0;
  for ([[maybe_unused]] const auto once : state) {
    seconds = seconds_per_call([&] { bound.run(); });
    state.SetIterationTime(seconds);
  }
  if (scenario.bytes == 0) {
    const Plan plan = bound.plan();
    const double run_only = seconds_per_call([&] { bound.run(plan); });
    state.counters["planned_us"] = run_only * 1e6;
    if (call.aclnn.first) {
      state.counters["aclnn_adds_us"] =
          (seconds_per_call([&] { require_success(bound.run_aclnn()); }) - run_only) * 1e6;
    }
    return;
  }
  if (scenario.bytes < beyond_cache() &&
      (scenario.input != View::dense || scenario.output != View::dense)) {
    state.counters["over_dense"] = over_dense(call, bound);
    return;
  }
  const double written = bytes_in(call.outputs);
  double read = bytes_in(call.inputs);
  // A set that no cache holds has to be read twice.
  if (bytes_of(call.elements_per_set, call.inputs[0].dtype) > beyond_cache() / 4) {
    read *= 2;
    state.counters["reads"] = 2;
  }
  state.counters["GB/s"] = (read + written) / seconds / 1e9;
  state.counters["floor%"] = 100 * foothill_floor_seconds(read, written) / seconds;
  if (call.aclnn.first && scenario.name == "small") {
    state.counters["aclnn_us"] =
        seconds_per_call([&] { require_success(bound.run_aclnn()); }) * 1e6;
  }
}

void describe_machine() {
  benchmark::AddCustomContext("simd", std::string(cpu::simd_target()));
  benchmark::AddCustomContext("threads", std::to_string(cpu::num_threads()));
  benchmark::AddCustomContext("fma peak", fmt::format("{:.0f} GFLOP/s", foothill_fma_peak() / 1e9));
  for (const Index bytes : {8 * kMiB, beyond_cache()}) {
    const auto [read, write, copy] = measure_bandwidths(static_cast<double>(bytes));
    benchmark::AddCustomContext(fmt::format("bandwidth at {} MiB", bytes / kMiB),
                                fmt::format("read {:.1f}, write {:.1f}, copy {:.1f} GB/s",
                                            read / 1e9, write / 1e9, copy / 1e9));
  }
}

void register_rows() {
  for (const Scenario& scenario : scenarios()) {
    for (const Operator& op : operators()) {
      if (!op.streams) continue;
      const std::vector<Case> cases = op.cases({2, scenario.width});
      for (std::size_t number = 0; number < cases.size(); ++number) {
        const std::string name =
            fmt::format("{}/{}/{}", scenario.name, op.name, cases[number].label);
        benchmark::RegisterBenchmark(
            name.c_str(),
            [=, &op](benchmark::State& state) { time_row(state, op, number, scenario); })
            ->UseManualTime()
            ->Iterations(1)
            ->Unit(benchmark::kMicrosecond);
      }
    }
  }
}

/// One short line per row.
struct Lines : benchmark::BenchmarkReporter {
  bool ReportContext(const Context& context) override {
    PrintBasicContext(&GetOutputStream(), context);
    return true;
  }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      GetOutputStream() << fmt::format("{:<66}{:>10.2f} us", run.run_name.function_name,
                                       run.GetAdjustedRealTime());
      for (const auto& [name, counter] : run.counters)
        GetOutputStream() << fmt::format("  {} {:6.2f}", name, counter.value);
      GetOutputStream() << '\n' << std::flush;
    }
  }
};

}  // namespace
}  // namespace foothill::bench

int main(int argc, char** argv) try {
  benchmark::SetBenchmarkFilter(foothill::bench::kSample);
  benchmark::Initialize(&argc, argv);
  constexpr std::string_view kSimd = "--simd=";
  if (argc == 2 && std::string_view(argv[1]).starts_with(kSimd)) {
    foothill::cpu::set_simd_target(argv[--argc] + kSimd.size());
  }
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return EXIT_FAILURE;
  foothill::bench::describe_machine();
  foothill::bench::register_rows();
  foothill::bench::register_arithmetic_rows();
  foothill::bench::Lines lines;
  return benchmark::RunSpecifiedBenchmarks(&lines) > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return EXIT_FAILURE;
}
