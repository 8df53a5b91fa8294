// The element-wise calls.

#include <utility>

#include "kernel/elements.h"
#include "kernel/lanes.h"

namespace foothill::kit {
namespace {

using enum DType;

constexpr DTypeSet kReals{f32, f16};
constexpr DTypeSet kNumbers = kReals | DTypeSet{i16, i32};
constexpr DTypeSet kIntegers{i16, u16, i32, u32};

bool is_composite(Op op) { return op >= Op::sigmoid && op <= Op::power; }

DTypeSet dtypes_of(Op op) {
  if (op <= Op::min) return kNumbers;
  if (op <= Op::power) return kReals;
  if (op == Op::relu) return kReals | DTypeSet{i32};
  if (op == Op::duplicate) return kFloats | kIntegers;
  return op >= Op::shift_left ? kIntegers : DTypeSet{i16, u16};
}

void check_scratch(RunningCore& core, const Call& call, const Operands& operands, Index count,
                   const Operand& scratch) {
  core.expect_aligned(call, "the scratch", scratch.place);
  const Piece start = core.locate(call, "the scratch", scratch.place, {0, kBlockBytes});
  for (const Operand& other : {operands.dst, operands.a, operands.b}) {
    if (other.dtype != none && start.meets(core.locate(call, "an operand", other.place,
                                                       {0, bytes_of(count, other.dtype)})))
      core.fail(call,
                "the scratch shares bytes with another operand, but must be apart from them all");
  }
}

}  // namespace

void apply(const Call& call, Op op, const Operands& operands, const Span& span,
           const Operand& scratch) {
  RunningCore& core = RunningCore::of(call);
  const DType dtype = operands.dst.dtype;
  core.expect_dtype(call, dtype, dtypes_of(op));
  if (op >= Op::shift_left && std::cmp_greater(operands.scalar.bits, bits(dtype)))
    core.fail(call, "it shifts by {}, but may shift by 0 to {}", operands.scalar.bits, bits(dtype));
  const Lanes lanes(core, call, operands, span);
  lanes.check_overlap(is_composite(op));
  if (scratch.dtype != none && span.mask.count > 0)
    check_scratch(core, call, operands, span.mask.count, scratch);
  lanes.for_each_run([&](const Run& run) {
    const Piece a = lanes.read(run, 1);
    const Piece b = lanes.read(run, 2);
    Undefined undefined;
    undefined.take_from(call, a, dtype);
    undefined.take_from(call, b, dtype);
    if (op == Op::axpy) undefined.take_from(call, lanes.read(run, 0), dtype);
    const Piece dst = lanes.write(run);
    undefined.pass_to(dst, bits(dtype));
    compute(op, dtype, {dst.data(), a.data(), b.data(), operands.scalar, run.count});
  });
}

void progression(const Call& call, const Operand& dst, double first, double step, Index count) {
  RunningCore& core = RunningCore::of(call);
  core.expect_dtype(call, dst.dtype, kNumbers);
  const Lanes lanes(core, call, {dst}, Span::of(count));
  lanes.for_each_run([&](const Run& run) {
    std::byte* const elements = lanes.write(run).data();
    visit_element(dst.dtype, [&]<class T>() {
      using Exact = std::conditional_t<std::is_integral_v<T>, Index, double>;
      for (Index i = 0; i < count; ++i)
        store(static_cast<T>(static_cast<Exact>(first) +
                             static_cast<Exact>(i) * static_cast<Exact>(step)),
              elements, i);
    });
  });
}

void gather(const Call& call, const Operands& operands, Index base, Index count) {
  RunningCore& core = RunningCore::of(call);
  const DType dtype = operands.dst.dtype;
  core.expect_dtype(call, dtype, kFloats | kIntegers);
  core.expect_aligned(call, "src", operands.a.place);
  const Lanes lanes(core, call, {operands.dst, {}, operands.b}, Span::of(count));
  lanes.for_each_run([&](const Run& run) {
    const Piece offsets = lanes.read(run, 2);
    core.expect_defined(call, offsets);
    const Index size = bytes_of(1, dtype);
    std::vector<std::byte> gathered(count * size);
    Undefined undefined;
    for (Index i = 0; i < count; ++i) {
      const Index offset = base + load<std::uint32_t>(offsets.data(), i);
      if (offset % size != 0)
        core.fail(call, "offset {} comes to byte {}, but must be a multiple of {}", i, offset,
                  size);
      const Piece element =
          core.read(call, "src", operands.a.place, {offset, offset + size}, PIPE_V);
      undefined.take_element(call, element, i);
      std::memcpy(&gathered[i * size], element.data(), size);
    }
    const Piece dst = lanes.write(run);
    undefined.pass_to(dst, bits(dtype));
    std::ranges::copy(gathered, dst.data());
  });
}

}  // namespace foothill::kit
