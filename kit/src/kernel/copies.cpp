#include "ascendc/kernel/copies.h"

#include <algorithm>
#include <cstring>

#include "kernel/cores.h"
#include "kernel/elements.h"

namespace foothill::kit {
namespace {

using Unit = Runs::Unit;

constexpr Index kMostRuns = 4095;
constexpr Index kMostRunBytes = 2097151;

/// A copy's runs in bytes, on either side.
struct Layout {
  Index count;
  Index length;
  Index padded_length;  ///< In UB.
  Index global_pitch;
  Index source_pitch;  ///< In UB, as is the next.
  Index destination_pitch;

  static Range run(Index pitch, Index i, Index length) { return {i * pitch, i * pitch + length}; }
};

Layout lay_out(RunningCore& core, const Call& call, DType dtype, const Runs& runs, Index global_gap,
               Index padding_bytes = 0) {
  if (runs.count > kMostRuns)
    core.fail(call, "blockCount is {}, but may be at most {}", runs.count, kMostRuns);
  Index length = runs.unit == Unit::blocks ? runs.length * kBlockBytes : runs.length;
  if (runs.unit == Unit::elements) {
    const Index wanted = bytes_of(runs.length, dtype);
    length = wanted / kBlockBytes * kBlockBytes;
    if (length != wanted) {
      core.warn(call,
                "{} elements are {} bytes, which is no multiple of {}, so only {} are copied: use "
                "DataCopyPad",
                runs.length, wanted, kBlockBytes, length);
    }
  } else if (runs.unit == Unit::bytes &&
             (length > kMostRunBytes || 8 * length % bits(dtype) != 0)) {
    core.fail(call,
              "blockLen is {} bytes, but must be a whole number of {} elements, and at most {}",
              length, name(dtype), kMostRunBytes);
  }
  const Index padded = round_up(length + padding_bytes, kBlockBytes);
  return {length == 0 ? 0 : runs.count,
          length,
          padded,
          length + global_gap * (runs.unit == Unit::bytes ? 1 : kBlockBytes),
          padded + runs.source_gap * kBlockBytes,
          padded + runs.destination_gap * kBlockBytes};
}

void expect_whole_elements(const RunningCore& core, const Call& call, const Global& place,
                           DType dtype) {
  const auto size = static_cast<std::uintptr_t>(std::clamp<Index>(bytes_of(1, dtype), 1, 8));
  if (const std::uintptr_t rest =
          (reinterpret_cast<std::uintptr_t>(place.base) + place.offset) % size;
      rest != 0)
    core.fail(call, "the global tensor starts {} bytes into an element of {}", rest, name(dtype));
}

void leave_undefined(const Piece& piece) {
  if (piece.bytes.size() == 0) return;
  std::memset(piece.data(), kUndefinedByte, piece.bytes.size());
  piece.buffer->defined.remove(piece.bytes);
}

void combine(RunningCore& core, std::byte* to, const std::byte* from, Index bytes) {
  const std::scoped_lock lock(core.cores.combining);
  visit_element(core.atomic_dtype, [&]<class T>() {
    using Wide = std::conditional_t<std::is_integral_v<T>, Index, float>;
    for (Index i = 0; i < bytes / Index{sizeof(T)}; ++i) {
      const auto a = static_cast<Wide>(+load<T>(to, i));
      const auto b = static_cast<Wide>(+load<T>(from, i));
      store(static_cast<T>(core.atomic == Atomic::add
                               ? a + b
                               : (core.atomic == Atomic::max ? std::max(a, b) : std::min(a, b))),
            to, i);
    }
  });
}

}  // namespace

void copy(const Call& call, const Operand& to, const Global& from, const Runs& runs,
          const Padding& padding) {
  RunningCore& core = RunningCore::of(call);
  const Index left = bytes_of(padding.left, to.dtype);
  const Index right = bytes_of(padding.right, to.dtype);
  if (std::max(left, right) > kBlockBytes)
    core.fail(call, "its paddings are {} and {} bytes, but each may be at most {}", left, right,
              kBlockBytes);
  if (padding.has_value && bits(to.dtype) == 64 && padding.value.bits != 0)
    core.fail(call, "64-bit elements can be padded only with 0");
  const Layout layout = lay_out(core, call, to.dtype, runs, runs.source_gap, left + right);
  if (layout.count == 0) return;
  core.expect_aligned(call, "dst", to.place);
  expect_whole_elements(core, call, from, to.dtype);
  for (Index i = 0; i < layout.count; ++i) {
    const auto [source, within] =
        core.locate(call, from, Layout::run(layout.global_pitch, i, layout.length));
    core.order_global(call, source, within, PIPE_MTE2, false);
    const Piece dst =
        core.write(call, "dst", to.place,
                   Layout::run(layout.destination_pitch, i, layout.padded_length), PIPE_MTE2);
    std::memcpy(dst.data() + left, source, within);
    leave_undefined(dst.part(left + within, layout.length - within));
    Scalar filler = padding.value;
    if (left + right == 0)
      std::memcpy(&filler.bits, dst.data(),
                  std::min({layout.length, bytes_for(1, to.dtype), Index{sizeof filler.bits}}));
    for (const Piece& around :
         {dst.part(0, left),
          dst.part(left + layout.length, layout.padded_length - left - layout.length)}) {
      if (around.bytes.size() == 0) continue;
      fill(around.data(), to.dtype, 8 * around.bytes.size() / bits(to.dtype), filler);
      if (left + right > 0 && !padding.has_value) leave_undefined(around);
    }
  }
  core.usage.bytes_in += layout.count * layout.length;
}

void copy(const Call& call, const Global& to, const Operand& from, const Runs& runs) {
  RunningCore& core = RunningCore::of(call);
  const Layout layout = lay_out(core, call, from.dtype, runs, runs.destination_gap);
  if (layout.count == 0) return;
  core.expect_aligned(call, "src", from.place);
  expect_whole_elements(core, call, to, from.dtype);
  const bool is_atomic = core.atomic != Atomic::none;
  if (is_atomic && core.atomic_dtype != from.dtype)
    core.fail(call, "its elements are {}, but atomics are on for {}", name(from.dtype),
              name(core.atomic_dtype));
  for (Index i = 0; i < layout.count; ++i) {
    const Piece source = core.read(call, "src", from.place,
                                   Layout::run(layout.source_pitch, i, layout.length), PIPE_MTE3);
    const auto [address, within] =
        core.locate(call, to, Layout::run(layout.global_pitch, i, layout.length));
    core.expect_defined(call, source.part(0, within));
    core.note_write(call, address, within,
                    is_atomic ? GlobalWrite::Kind::atomic : GlobalWrite::Kind::copy);
    core.order_global(call, address, within, PIPE_MTE3, true);
    if (is_atomic) {
      combine(core, address, source.data(), within);
    } else {
      std::memcpy(address, source.data(), within);
    }
  }
  core.usage.bytes_out += layout.count * layout.length;
  core.usage.elements_out += 8 * layout.count * layout.length / bits(from.dtype);
}

void copy(const Call& call, const Operand& to, const Operand& from, const Runs& runs) {
  RunningCore& core = RunningCore::of(call);
  const Layout layout = lay_out(core, call, to.dtype, runs, 0);
  if (layout.count == 0) return;
  core.expect_aligned(call, "dst", to.place);
  core.expect_aligned(call, "src", from.place);
  for (Index i = 0; i < layout.count; ++i) {
    const Piece source = core.read(call, "src", from.place,
                                   Layout::run(layout.source_pitch, i, layout.length), PIPE_V);
    Undefined undefined;
    undefined.take_from(call, source, DType::u8);
    const Piece dst = core.write(call, "dst", to.place,
                                 Layout::run(layout.destination_pitch, i, layout.length), PIPE_V);
    undefined.pass_to(dst, 8);
    std::memmove(dst.data(), source.data(), layout.length);
  }
}

void fill_global(const Call& call, const Global& to, DType dtype, Index count,
                 const Scalar& value) {
  RunningCore& core = RunningCore::of(call);
  if (count < 0 || count > Index{1} << 48)
    core.fail(call, "it has {} elements, which no allocation holds",
              static_cast<std::uint64_t>(count));
  if (count == 0) return;
  const Index bytes = bytes_of(count, dtype);
  const auto [address, within] = core.locate(call, to, {0, bytes});
  core.note_write(call, address, within, GlobalWrite::Kind::copy);
  fill(address, dtype, 8 * within / bits(dtype), value);
  core.usage.bytes_out += bytes;
}

}  // namespace foothill::kit
