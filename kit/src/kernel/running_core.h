#pragma once

#include <fmt/core.h>

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ascendc/kernel/buffers.h"
#include "ascendc/kernel/launch.h"
#include "core/contract.h"
#include "kernel/stages.h"

namespace foothill::kit {

inline constexpr Index kBlockBytes = 32;
inline constexpr Index kRepeatBytes = 256;
inline constexpr Index kUbBytes = 196608;
inline constexpr int kEventIds = 8;
inline constexpr int kUndefinedByte = 0xFF;  ///< Floats made of it are NaN.

std::string to_string(const Where& where);

/// Holds the last byte of an odd number of i4.
constexpr Index bytes_for(Index count, DType dtype) { return ceil_div(count * bits(dtype), 8); }

struct Buffer {
  enum class State : std::uint8_t { scratch, free, held, queued };

  std::byte* data;
  Index bytes;
  Call latest;  ///< That made it, or took it from its queue.
  State state;
  std::uint32_t lease;
  Times signal{};  ///< From the stage that handed it over.
  Uses uses{};
  Ranges defined{};
  Ranges tainted{};                  ///< Made at some time from what nothing had written.
  std::optional<Call> tainted_by{};  ///< The latest call to have read such a thing.

  void taint(const Range& some, const std::optional<Call>& origin) {
    defined.remove(some);
    tainted.add(some);
    tainted_by = origin;
  }
};

struct Queue {
  pipe_t producer;
  pipe_t consumer;
  AscendC::TPosition position;
  int depth;
  Range buffers;
  std::deque<int> free{};
  std::deque<int> queued{};
};

/// Checked bytes of a buffer.
struct Piece {
  Buffer* buffer = nullptr;
  Range bytes;

  std::byte* data() const { return buffer == nullptr ? nullptr : buffer->data + bytes.begin; }
  Piece part(Index first, Index count) const {
    return {buffer, {bytes.begin + first, bytes.begin + first + count}};
  }
  bool is_defined() const { return buffer == nullptr || buffer->defined.holds(bytes); }
  bool meets(const Piece& other) const {
    return buffer == other.buffer && bytes.meets(other.bytes);
  }
};

struct GlobalWrite {
  enum class Kind : std::uint8_t { copy, atomic, scalar };

  Range addresses;
  Kind kind;
  Index core;
  Index phase;  ///< The SyncAll calls before it.
  Call call;
};

class Cores;

/// One logical core, while it runs. The files of this folder each look after a part of it.
struct RunningCore {
  struct Flag {
    std::optional<Call> set;
    Times signal{};
    bool reserved = false;
  };

  /// That of this thread.
  static RunningCore& of(const Call& call);
  static thread_local RunningCore* current;

  template <class... Args>
  [[noreturn]] void fail(const Call& call, fmt::format_string<Args...> format,
                         Args&&... args) const {
    throw Fault(message(call, fmt::vformat(format, fmt::make_format_args(args...))));
  }

  /// Only a line's first warning is kept.
  template <class... Args>
  void warn(const Call& call, fmt::format_string<Args...> format, Args&&... args) {
    if (const auto [entry, is_new] = warnings.try_emplace({call.where.file, call.where.line});
        is_new)
      entry->second = message(call, fmt::vformat(format, fmt::make_format_args(args...)));
  }

  std::string message(const Call& call, std::string_view text) const;
  void report_race(const Use& use, const Use& rival, std::string_view what);
  void expect_dtype(const Call& call, DType dtype, DTypeSet allowed) const;

  // local.cpp

  Buffer& buffer_of(const Call& call, std::string_view name, const Local& place);
  void expect_aligned(const Call& call, std::string_view name, const Local& place,
                      Index alignment = kBlockBytes) const;

  /// `bytes` count from the place.
  Piece locate(const Call& call, std::string_view name, const Local& place, Range bytes);
  Piece read(const Call& call, std::string_view name, const Local& place, Range bytes,
             pipe_t stage);

  /// It takes the bytes as defined.
  Piece write(const Call& call, std::string_view name, const Local& place, Range bytes,
              pipe_t stage);

  /// For a use whose result matters. It warns at the call that first read the undefined bytes.
  void expect_defined(const Call& call, const Piece& piece);

  // global.cpp

  /// Also gives how many of the bytes lie within the region. The rest must not be touched.
  std::pair<std::byte*, Index> locate(const Call& call, const Global& place, Range bytes);

  /// Checks an access against this core's copies to global memory. A copy that is not atomic joins
  /// them.
  void order_global(const Call& call, const std::byte* address, Index bytes, pipe_t stage,
                    bool writes);
  void note_write(const Call& call, const std::byte* address, Index bytes, GlobalWrite::Kind kind);

  /// What must hold at the end of a pipe, and of the kernel.
  void check_buffers_returned();
  void check_settled();

  const KernelLaunch& launch;
  Cores& cores;
  Index number;
  std::byte* ub;

  AscendC::TPipe* pipe = nullptr;
  std::uint32_t pipe_number = 0;
  std::uint32_t leases = 0;
  Index ub_used = 0;
  std::vector<Buffer> buffers{};
  std::vector<Queue> queues{};

  Clocks clocks{};
  std::array<std::array<Flag, kEventIds>, std::size_t{kStages} * kStages> flags{};
  Index phase = 0;

  Atomic atomic = Atomic::none;
  DType atomic_dtype = DType::none;
  std::optional<Call> atomic_call{};
  Uses global_uses{};
  std::vector<GlobalWrite> global_writes{};

  bool mask_counts = false;
  Index kept_count = -1;  ///< Negative if the words hold the mask.
  std::array<std::uint64_t, 2> kept_words{~std::uint64_t{0}, ~std::uint64_t{0}};
  float dequant_scale = 1;

  CoreUsage usage{};
  std::map<std::pair<std::string_view, int>, std::string> warnings{};
};

/// The elements of a result that come from bytes which nothing wrote. Kernels often compute on the
/// rest of a tile and never use it, so that is followed to where it is used, and reported only
/// then.
class Undefined {
 public:
  /// Call it before the result is written.
  void take_from(const Call& call, const Piece& source, DType dtype);

  /// The same, for a source of one element of the result.
  void take_element(const Call& call, const Piece& source, Index element);

  /// A byte stays defined if any of its bits is.
  void pass_to(const Piece& result, int element_bits) const;

  Ranges elements;
  std::optional<Call> origin;
};

/// Throws if two cores wrote the same bytes, or made scalar writes to one line.
void check_races(std::vector<GlobalWrite>& writes);

}  // namespace foothill::kit
