// Checked access to a core's buffers.

#include <cstring>

#include "kernel/running_core.h"

namespace foothill::kit {
namespace {

Piece use(RunningCore& core, const Call& call, std::string_view name, const Piece& piece,
          pipe_t stage, bool writes) {
  const Use use{piece.bytes, stage, writes, core.clocks.now(stage), call};
  if (const std::optional<Use> rival = piece.buffer->uses.rival_of(use, core.clocks))
    core.report_race(use, *rival,
                     fmt::format("{} {} bytes {} to {} of its buffer", name,
                                 writes ? "writes" : "reads", piece.bytes.begin, piece.bytes.end));
  piece.buffer->uses.add(use);
  return piece;
}

/// The call that first read what these bytes were made from, if they were made at all.
std::optional<Call> origin_of(const Buffer& buffer, const Range& bytes) {
  return buffer.tainted.meets(bytes) ? buffer.tainted_by : std::nullopt;
}

}  // namespace

Buffer& RunningCore::buffer_of(const Call& call, std::string_view name, const Local& place) {
  if (place.buffer < 0) fail(call, "{} has no buffer: take it from a queue or a TBuf", name);
  if (place.buffer >= std::ssize(buffers) || buffers[place.buffer].lease != place.lease)
    fail(call, "{} was freed, by FreeTensor or with its pipe", name);
  return buffers[place.buffer];
}

void RunningCore::expect_aligned(const Call& call, std::string_view name, const Local& place,
                                 Index alignment) const {
  if (place.offset % alignment != 0)
    fail(call, "{} starts at byte {} of its buffer, but must start at a multiple of {}", name,
         place.offset, alignment);
}

Piece RunningCore::locate(const Call& call, std::string_view name, const Local& place,
                          Range bytes) {
  const Piece piece{&buffer_of(call, name, place),
                    {place.offset + bytes.begin, place.offset + bytes.end}};
  if (piece.bytes.begin < 0 || piece.bytes.end > piece.buffer->bytes)
    fail(call, "{} needs bytes {} to {} of its buffer, which has only {}", name, piece.bytes.begin,
         piece.bytes.end, piece.buffer->bytes);
  return piece;
}

Piece RunningCore::read(const Call& call, std::string_view name, const Local& place, Range bytes,
                        pipe_t stage) {
  return use(*this, call, name, locate(call, name, place, bytes), stage, false);
}

Piece RunningCore::write(const Call& call, std::string_view name, const Local& place, Range bytes,
                         pipe_t stage) {
  const Piece piece = use(*this, call, name, locate(call, name, place, bytes), stage, true);
  piece.buffer->defined.add(piece.bytes);
  return piece;
}

void RunningCore::expect_defined(const Call& call, const Piece& piece) {
  piece.buffer->defined.for_each_gap(piece.bytes, [&](const Range& gap) {
    if (const std::optional<Call> origin = origin_of(*piece.buffer, gap)) {
      warn(*origin, "it reads UB that was never written, and {} at {} uses {} bytes made from that",
           call.name, to_string(call.where), gap.size());
    } else {
      warn(call, "it reads bytes {} to {} of a buffer, which were never written", gap.begin,
           gap.end);
    }
  });
}

void Undefined::take_from(const Call& call, const Piece& source, DType dtype) {
  if (source.buffer == nullptr) return;
  const int element_bits = bits(dtype);
  source.buffer->defined.for_each_gap(source.bytes, [&](const Range& gap) {
    elements.add({8 * (gap.begin - source.bytes.begin) / element_bits,
                  ceil_div(8 * (gap.end - source.bytes.begin), element_bits)});
    origin = origin_of(*source.buffer, gap).value_or(call);
  });
}

void Undefined::take_element(const Call& call, const Piece& source, Index element) {
  if (source.is_defined()) return;
  elements.add({element, element + 1});
  origin = origin_of(*source.buffer, source.bytes).value_or(call);
}

void Undefined::pass_to(const Piece& result, int element_bits) const {
  for (const Range& range : elements) {
    const Range bytes{
        result.bytes.begin + ceil_div(range.begin * element_bits, 8),
        std::min(result.bytes.begin + range.end * element_bits / 8, result.bytes.end)};
    if (bytes.size() > 0) result.buffer->taint(bytes, origin);
  }
}

void get_local(const Call& call, const Local& place, void* value, Index bytes) {
  RunningCore& core = RunningCore::of(call);
  const Piece piece = core.read(call, "the element", place, {0, bytes}, PIPE_S);
  core.expect_defined(call, piece);
  std::memcpy(value, piece.data(), bytes);
}

void set_local(const Call& call, const Local& place, const void* value, Index bytes) {
  std::memcpy(RunningCore::of(call).write(call, "the element", place, {0, bytes}, PIPE_S).data(),
              value, bytes);
}

std::byte* expose_local(const Call& call, const Local& place) {
  const Piece piece = RunningCore::of(call).locate(call, "the tensor", place, {});
  piece.buffer->defined.add({0, piece.buffer->bytes});
  return piece.data();
}

}  // namespace foothill::kit
