#include "ascendc/kernel/reductions.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "kernel/elements.h"
#include "kernel/lanes.h"

namespace foothill::kit {
namespace {

using AscendC::ReduceOrder;
using Over = Reduction::Over;

struct Candidate {
  float value = 0;
  Index index = -1;  ///< Negative for a lane that is masked off.
  bool is_defined = true;
};

Index result_bytes(const Reduction& reduction, DType dtype) {
  return bytes_of(reduction.order <= ReduceOrder::ORDER_INDEX_VALUE ? 2 : 1, dtype);
}

/// One reduction's arithmetic, with each sum rounded to T.
template <class T>
class Reducer {
 public:
  Reducer(RunningCore& core, const Call& call, const Reduction& reduction, const Operand& dst)
      : core_(core), call_(call), reduction_(reduction), dst_(dst) {}

  void run(const Lanes& lanes) {
    std::vector<Candidate> repeat(lanes.per_repeat());
    Index current = 0;
    // The results are written at the end, since dst may be src.
    const auto finish_repeat = [&] {
      const auto group = static_cast<std::size_t>(
          reduction_.over == Over::each_block ? kBlockBytes / sizeof(T) : lanes.per_repeat());
      for (std::size_t first = 0; first < repeat.size(); first += group) {
        Candidate result = pairwise(std::span(repeat).subspan(first, group));
        if (result.index < 0) continue;
        if (reduction_.over != Over::all) {
          results_.emplace_back(
              current * dst_.repeat_stride * (lanes.per_repeat() / group) + first / group, result);
          continue;
        }
        result.index += current * lanes.per_repeat();
        if (results_.empty()) results_.emplace_back();
        results_[0].second = combine(results_[0].second, result);
      }
      std::ranges::fill(repeat, Candidate{});
    };
    lanes.for_each_run(
        [&](const Run& run) {
          if (run.repeat != current) finish_repeat();
          current = run.repeat;
          const Piece source = lanes.read(run, 1);
          undefined_.take_from(call_, source, dtype_of<T>());
          const bool is_defined = source.is_defined();
          for (Index i = 0; i < run.count; ++i)
            repeat[run.lane + i] = {
                load<T>(source.data(), i), run.lane + i,
                is_defined || source.part(i * sizeof(T), sizeof(T)).is_defined()};
        },
        true);
    finish_repeat();
    for (const auto& [place, result] : results_) write(place, result);
  }

 private:
  Candidate combine(const Candidate& a, const Candidate& b) const {
    if (a.index < 0 || b.index < 0) return a.index < 0 ? b : a;
    const bool second_wins =
        std::isnan(b.value) ? !std::isnan(a.value)
                            : (reduction_.op == Op::max ? b.value > a.value : b.value < a.value);
    Candidate result =
        reduction_.op == Op::add ? Candidate{T(a.value + b.value), a.index} : (second_wins ? b : a);
    result.is_defined = a.is_defined && b.is_defined;
    return result;
  }

  Candidate pairwise(std::span<Candidate> lanes) const {
    for (std::size_t count = lanes.size() / 2; count > 0; count /= 2) {
      for (std::size_t i = 0; i < count; ++i) lanes[i] = combine(lanes[2 * i], lanes[2 * i + 1]);
    }
    return lanes[0];
  }

  void write(Index place, const Candidate& result) const {
    const ReduceOrder order = reduction_.order;
    const Index bytes = result_bytes(reduction_, dtype_of<T>());
    const Piece dst =
        core_.write(call_, "dst", dst_.place, {place * bytes, (place + 1) * bytes}, PIPE_V);
    std::byte* const to = dst.buffer->data + dst.bytes.begin;
    if (order != ReduceOrder::ORDER_ONLY_INDEX)
      store(T(result.value), to, order == ReduceOrder::ORDER_INDEX_VALUE ? 1 : 0);
    using Bits = std::conditional_t<sizeof(T) == 2, std::uint16_t, std::uint32_t>;
    if (order != ReduceOrder::ORDER_ONLY_VALUE)
      store(static_cast<Bits>(result.index), to, order == ReduceOrder::ORDER_VALUE_INDEX ? 1 : 0);
    if (!result.is_defined) dst.buffer->taint(dst.bytes, undefined_.origin);
  }

  RunningCore& core_;
  const Call& call_;
  const Reduction& reduction_;
  const Operand& dst_;
  Undefined undefined_;
  std::vector<std::pair<Index, Candidate>> results_;
};

}  // namespace

void reduce(const Call& call, const Reduction& reduction, const Operands& operands,
            const Span& span) {
  RunningCore& core = RunningCore::of(call);
  const DType dtype = operands.a.dtype;
  core.expect_dtype(call, dtype, {DType::f32, DType::f16});
  core.expect_aligned(call, "dst", operands.dst.place, result_bytes(reduction, dtype));
  const Lanes lanes(core, call, {{}, operands.a}, span);
  if (const Operand& scratch = operands.b; scratch.dtype != DType::none) {
    core.expect_aligned(call, "the scratch", scratch.place);
    core.locate(
        call, "the scratch", scratch.place,
        {0, reduction.op == Op::add ? 0
                                    : round_up(bytes_of(2 * lanes.repeats(), dtype), kBlockBytes)});
  }
  dtype == DType::f32 ? Reducer<float>(core, call, reduction, operands.dst).run(lanes)
                      : Reducer<half>(core, call, reduction, operands.dst).run(lanes);
}

}  // namespace foothill::kit
