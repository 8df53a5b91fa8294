#include "kernel/lanes.h"

#include <algorithm>

namespace foothill::kit {
namespace {

constexpr std::array<std::string_view, 3> kNames{"dst", "src0", "src1"};
constexpr Index kMostRepeats = 255;

}  // namespace

Index offset_of(const Operand& operand, Index repeat, Index lane) {
  const Index byte = bytes_of(lane, operand.dtype);
  return kBlockBytes *
             (repeat * operand.repeat_stride + byte / kBlockBytes * operand.block_stride) +
         byte % kBlockBytes;
}

Lanes::Lanes(RunningCore& core, const Call& call, const Operands& operands, const Span& span)
    : core_(core), call_(call), operands_{operands.dst, operands.a, operands.b} {
  int widest = 0;
  for (std::size_t i = 0; i < operands_.size(); ++i) {
    if (operands_[i].dtype == DType::none) continue;
    widest = std::max(widest, bits(operands_[i].dtype));
    if (span.form != Span::Form::count || span.mask.count != 0)
      core.expect_aligned(call, kNames[i], operands_[i].place);
  }
  per_repeat_ = 8 * kRepeatBytes / widest;
  is_contiguous_ = span.form == Span::Form::count;
  if (is_contiguous_ || core.mask_counts) {
    const Index kept =
        core.kept_count < 0 ? static_cast<Index>(core.kept_words[0]) : core.kept_count;
    total_ = span.form == Span::Form::kept_mask
                 ? kept
                 : (span.mask.words == nullptr ? span.mask.count
                                               : static_cast<Index>(span.mask.words[0]));
    if (total_ < 0 || total_ > 8 * kUbBytes)
      core.fail(call, "the count is {}, but must be 0 or more, and fit UB", total_);
    repeats_ = ceil_div(total_, per_repeat_);
    mask_.fill(~std::uint64_t{0});
  } else {
    if (span.repeats < 0 || span.repeats > kMostRepeats)
      core.fail(call, "it has {} repeats, but may have 0 to {}", span.repeats, kMostRepeats);
    repeats_ = span.repeats;
    total_ = repeats_ * per_repeat_;
    if (span.form == Span::Form::mask) take_mask(span.mask);
    if (span.form == Span::Form::kept_mask && core.kept_count >= 0) take_mask(core.kept_count);
    if (span.form == Span::Form::kept_mask && core.kept_count < 0)
      mask_ = {core.kept_words[0], core.kept_words[1]};
  }
  if (operands.dst.dtype != DType::none && operands.dst.block_stride == 0)
    core.fail(call, "dstBlkStride is 0, but must be 1 or more");
}

void Lanes::take_mask(const Mask& mask) {
  if (mask.words == nullptr) {
    if (mask.count < 1 || mask.count > per_repeat_)
      core_.fail(call_, "the mask is {}, but must be 1 to {}", mask.count, per_repeat_);
    for (Index lane = 0; lane < mask.count; ++lane)
      mask_[lane / 64] |= std::uint64_t{1} << lane % 64;
    return;
  }
  mask_ = {mask.words[0], per_repeat_ > 64 ? mask.words[1] : 0};
  if (mask_[0] == 0 && mask_[1] == 0)
    core_.fail(call_, "the mask's bits name none of a repeat's {} lanes", per_repeat_);
}

void Lanes::for_each_run(const std::function<void(const Run&)>& visit, bool by_repeat) const {
  if (is_contiguous_ && !by_repeat) return total_ > 0 ? visit({{}, total_}) : void();
  const Index per_block = per_repeat_ / (kRepeatBytes / kBlockBytes);
  Run pending;
  for (Index repeat = 0; repeat < repeats_; ++repeat) {
    const Index lanes = std::min(per_repeat_, total_ - repeat * per_repeat_);
    for (Index lane = 0, end = 0; lane < lanes; lane = std::max(end, lane + 1)) {
      for (end = lane; end < std::min(round_up(lane + 1, per_block), lanes) && has_lane(end);)
        ++end;
      if (end == lane) continue;
      Run run{{}, end - lane, repeat, lane};
      bool goes_on = pending.count > 0 &&
                     pending.repeat * per_repeat_ + pending.lane + pending.count ==
                         repeat * per_repeat_ + lane &&
                     (!by_repeat || lane != 0);
      for (int i = 0; i < 3; ++i) {
        const Operand& operand = operands_.at(i);
        run.offsets.at(i) = is_contiguous_ ? bytes_of(repeat * per_repeat_ + lane, operand.dtype)
                                           : offset_of(operand, repeat, lane);
        goes_on =
            goes_on && (operand.dtype == DType::none || run.offsets.at(i) == bytes(pending, i).end);
      }
      if (goes_on) {
        pending.count += run.count;
        continue;
      }
      if (pending.count > 0) visit(pending);
      pending = run;
    }
  }
  if (pending.count > 0) visit(pending);
}

Range Lanes::bytes(const Run& run, int operand) const {
  return {run.offsets.at(operand),
          run.offsets.at(operand) + bytes_for(run.count, operands_.at(operand).dtype)};
}

Piece Lanes::read(const Run& run, int operand) const {
  const Operand& source = operands_.at(operand);
  return source.dtype == DType::none
             ? Piece{}
             : core_.read(call_, kNames.at(operand), source.place, bytes(run, operand), PIPE_V);
}

Piece Lanes::write(const Run& run) const {
  return core_.write(call_, kNames[0], operands_[0].place, bytes(run, 0), PIPE_V);
}

void Lanes::check_overlap(bool apart) const {
  const Operand& dst = operands_[0];
  for (const int i : {1, 2}) {
    const Operand& source = operands_.at(i);
    if (source.dtype == DType::none || source.place.buffer != dst.place.buffer) continue;
    // Adding repeats into one place is the exception that a device allows.
    const bool accumulates = dst.repeat_stride == 0 && source.repeat_stride == 0;
    Ranges written;
    for_each_run(
        [&](const Run& run) {
          const Piece to = core_.locate(call_, kNames[0], dst.place, bytes(run, 0));
          const Piece from = core_.locate(call_, kNames.at(i), source.place, bytes(run, i));
          const bool is_in_place = !apart && to.bytes.begin == from.bytes.begin;
          if (to.meets(from) && !is_in_place) {
            core_.fail(
                call_,
                "dst has bytes {} to {} of a buffer and {} has {} to {}, but they must be apart{}",
                to.bytes.begin, to.bytes.end, kNames.at(i), from.bytes.begin, from.bytes.end,
                apart ? "" : " or the same");
          }
          if (written.meets(from.bytes) && !(accumulates && is_in_place))
            core_.fail(call_,
                       "repeat {} reads bytes {} to {} of {}, which the call has written already",
                       run.repeat, from.bytes.begin, from.bytes.end, kNames.at(i));
          written.add(to.bytes);
        },
        !is_contiguous_);
  }
}

void keep_mask(const Call& call, const Mask& mask) {
  RunningCore& core = RunningCore::of(call);
  if (mask.count < 0) core.fail(call, "the length is {}, but must be 0 or more", mask.count);
  core.kept_count = mask.words == nullptr ? mask.count : -1;
  if (mask.words != nullptr) core.kept_words = {mask.words[0], mask.words[1]};
}

void keep_mask_mode(const Call& call, bool counts) { RunningCore::of(call).mask_counts = counts; }

}  // namespace foothill::kit
