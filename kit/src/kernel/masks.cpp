#include <utility>

#include "ascendc/kernel/masks.h"

#include "kernel/elements.h"
#include "kernel/lanes.h"

namespace foothill::kit {
namespace {

using AscendC::CMPMODE;
using AscendC::SELMODE;
using enum DType;

constexpr Index kSelectBytes = 8192;

bool bit_of(const std::byte* bits, Index i) {
  return (load<std::uint8_t>(bits, i / 8) >> i % 8 & 1) != 0;
}

bool holds(CMPMODE mode, double a, double b) {
  switch (mode) {
    case CMPMODE::LT: return a < b;
    case CMPMODE::GT: return a > b;
    case CMPMODE::EQ: return a == b;
    case CMPMODE::LE: return a <= b;
    case CMPMODE::GE: return a >= b;
    default: return a != b;
  }
}

bool in_numbered_pattern(int pattern, Index lane) {
  if (pattern <= 2) return lane % 2 == pattern - 1;
  return pattern == 7 || lane % 4 == pattern - 3;
}

}  // namespace

void compare(const Call& call, CMPMODE mode, const Operands& operands, const Span& span) {
  RunningCore& core = RunningCore::of(call);
  const DType dtype = operands.a.dtype;
  core.expect_dtype(call, dtype,
                    mode == CMPMODE::EQ ? DTypeSet{f32, f16, i32} : DTypeSet{f32, f16});
  if (const Index bytes = bytes_of(span.mask.count, dtype); bytes % kRepeatBytes != 0)
    core.fail(call, "{} elements are {} bytes, but must be a multiple of {}", span.mask.count,
              bytes, kRepeatBytes);
  core.expect_aligned(call, "dst", operands.dst.place);
  // It ignores a mask, but not a count that stands in for one.
  const bool is_counted = core.mask_counts && span.form == Span::Form::mask;
  const Lanes lanes(core, call, {{}, operands.a, operands.b},
                    is_counted ? Span::of(false, 0, 0) : span);
  lanes.for_each_run([&](const Run& run) {
    const Piece a = lanes.read(run, 1);
    const Piece b = lanes.read(run, 2);
    Undefined undefined;
    undefined.take_from(call, a, dtype);
    undefined.take_from(call, b, dtype);
    const Index first = (run.repeat * lanes.per_repeat() + run.lane) / 8;
    const Piece dst =
        core.write(call, "dst", operands.dst.place, {first, first + run.count / 8}, PIPE_V);
    for (const Piece& source : {a, b}) {
      if (dst.meets(source) && dst.bytes.begin != source.bytes.begin)
        core.fail(call, "dst starts inside a source, but must be apart from it or start with it");
    }
    undefined.pass_to(dst, 1);
    visit_element(dtype, [&]<class T>() {
      for (Index byte = 0; byte < dst.bytes.size(); ++byte) {
        unsigned eight = 0;
        for (Index i = 8 * byte; i < 8 * byte + 8; ++i) {
          const T other = b.buffer == nullptr ? load<T>(&operands.scalar) : load<T>(b.data(), i);
          eight |= unsigned{holds(mode, static_cast<double>(load<T>(a.data(), i)),
                                  static_cast<double>(other))}
                   << i % 8;
        }
        store(static_cast<std::uint8_t>(eight), dst.data(), byte);
      }
    });
  });
}

void select(const Call& call, SELMODE mode, const Operand& bits, const Operands& operands,
            const Span& span) {
  RunningCore& core = RunningCore::of(call);
  const DType dtype = operands.dst.dtype;
  core.expect_dtype(call, dtype, {f32, f16});
  if ((operands.b.dtype == none) != (mode == SELMODE::VSEL_TENSOR_SCALAR_MODE))
    core.fail(call,
              "VSEL_TENSOR_SCALAR_MODE must go with a scalar, and the other modes with a tensor");
  if (mode != SELMODE::VSEL_CMPMASK_SPR && kUbBytes - core.ub_used < kSelectBytes)
    core.fail(call, "this mode needs {} bytes of UB that no buffer has, but only {} are left",
              kSelectBytes, kUbBytes - core.ub_used);
  core.expect_aligned(call, "the mask", bits.place);
  const Lanes lanes(core, call, operands, span);
  lanes.check_overlap(false);
  lanes.for_each_run(
      [&](const Run& run) {
        const Index first =
            (mode == SELMODE::VSEL_CMPMASK_SPR ? 0 : run.repeat * lanes.per_repeat()) + run.lane;
        const Piece mask = core.read(call, "the mask", bits.place,
                                     {first / 8, ceil_div(first + run.count, 8)}, PIPE_V);
        const std::array sources{lanes.read(run, 2), lanes.read(run, 1)};
        const Index size = bytes_of(1, dtype);
        const auto chosen = [&](Index i) {
          return sources.at(bit_of(mask.data(), first % 8 + i) ? 1 : 0).part(i * size, size);
        };
        Undefined undefined;
        if (!mask.is_defined() || !sources[0].is_defined() || !sources[1].is_defined()) {
          for (Index i = 0; i < run.count; ++i) {
            undefined.take_element(call, mask.part((first % 8 + i) / 8, 1), i);
            undefined.take_element(call, chosen(i), i);
          }
        }
        const Piece dst = lanes.write(run);
        undefined.pass_to(dst, foothill::bits(dtype));
        visit_element(dtype, [&]<class T>() {
          for (Index i = 0; i < run.count; ++i) {
            const Piece source = chosen(i);
            store(source.buffer == nullptr ? load<T>(&operands.scalar) : load<T>(source.data()),
                  dst.data(), i);
          }
        });
      },
      mode == SELMODE::VSEL_CMPMASK_SPR);
}

Index gather_mask(const Call& call, const Operands& operands, int pattern, Index count,
                  const AscendC::GatherMaskParams& params) {
  RunningCore& core = RunningCore::of(call);
  const DType dtype = operands.dst.dtype;
  core.expect_dtype(call, dtype, kFloats | DTypeSet{i16, u16, i32, u32});
  if (operands.b.dtype == none && (pattern < 1 || pattern > 7))
    core.fail(call, "the pattern is {}, but must be 1 to 7", pattern);
  core.expect_aligned(call, "dst", operands.dst.place);
  core.expect_aligned(call, "src", operands.a.place);
  const Index size = bytes_of(1, dtype);
  std::vector<std::byte> kept;
  Undefined undefined;
  for (Index repeat = 0; std::cmp_less(repeat, params.repeatTimes); ++repeat) {
    for (Index lane = 0; lane < (count < 0 ? kRepeatBytes / size : count); ++lane) {
      if (const Index byte = kBlockBytes * repeat * params.src1RepeatStride + lane / 8;
          operands.b.dtype == none
              ? !in_numbered_pattern(pattern, lane)
              : !bit_of(core.read(call, "the pattern", operands.b.place, {byte, byte + 1}, PIPE_V)
                            .data(),
                        lane % 8))
        continue;
      const Index offset = offset_of(
          operands.a.strided(params.src0BlockStride, params.src0RepeatStride), repeat, lane);
      const Piece element =
          core.read(call, "src", operands.a.place, {offset, offset + size}, PIPE_V);
      undefined.take_element(call, element, std::ssize(kept) / size);
      kept.insert(kept.end(), element.data(), element.data() + size);
      core.locate(call, "dst", operands.dst.place, {0, std::ssize(kept)});
    }
  }
  const Piece dst = core.write(call, "dst", operands.dst.place, {0, std::ssize(kept)}, PIPE_V);
  undefined.pass_to(dst, bits(dtype));
  std::ranges::copy(kept, dst.data());
  return std::ssize(kept) / size;
}

}  // namespace foothill::kit
