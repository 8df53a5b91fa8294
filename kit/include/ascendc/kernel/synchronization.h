#pragma once

#include <cstdint>

#include "ascendc/kernel/tensors.h"

// NOLINTBEGIN(performance-enum-size)
enum pipe_t { PIPE_S, PIPE_V, PIPE_MTE2, PIPE_MTE3, PIPE_ALL };
enum event_t : int {
  EVENT_ID0,
  EVENT_ID1,
  EVENT_ID2,
  EVENT_ID3,
  EVENT_ID4,
  EVENT_ID5,
  EVENT_ID6,
  EVENT_ID7
};
// NOLINTEND(performance-enum-size)

namespace AscendC {

/// In A_B, stage B waits for stage A. Each is 4 * A + B, as pipe_t numbers them.
enum class HardEvent : std::uint8_t {
  S_V = 1,
  S_MTE2 = 2,
  S_MTE3 = 3,
  V_S = 4,
  V_V = 5,
  V_MTE2 = 6,
  V_MTE3 = 7,
  MTE2_S = 8,
  MTE2_V = 9,
  MTE2_MTE3 = 11,
  MTE3_S = 12,
  MTE3_V = 13,
  MTE3_MTE2 = 14,
};

using TEventID = std::int8_t;

enum class CacheLine : std::uint8_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : std::uint8_t { CACHELINE_ALL, CACHELINE_OUT };

}  // namespace AscendC

namespace foothill::kit {

enum class Atomic : std::uint8_t { none, add, max, min };

FOOTHILL_API void order_stage(const Call& call, pipe_t stage);
FOOTHILL_API void set_flag(const Call& call, AscendC::HardEvent event, int id);
FOOTHILL_API void wait_flag(const Call& call, AscendC::HardEvent event, int id);
FOOTHILL_API AscendC::TEventID free_event(const Call& call, AscendC::HardEvent event,
                                          bool reserves);
FOOTHILL_API void release_event(const Call& call, AscendC::HardEvent event, int id);

/// `cores` is how many take part, or 0 for all.
FOOTHILL_API void meet_cores(const Call& call, std::int64_t cores);
FOOTHILL_API void set_atomic(const Call& call, Atomic atomic, DType dtype);

}  // namespace foothill::kit

inline void pipe_barrier(pipe_t stage, FOOTHILL_WHERE) {
  foothill::kit::order_stage({"pipe_barrier", where}, stage);
}

namespace AscendC {

template <pipe_t Stage>
void PipeBarrier(FOOTHILL_WHERE) {
  foothill::kit::order_stage({"PipeBarrier", where}, Stage);
}

template <HardEvent Event>
void SetFlag(int id, FOOTHILL_WHERE) {
  foothill::kit::set_flag({"SetFlag", where}, Event, id);
}

template <HardEvent Event>
void WaitFlag(int id, FOOTHILL_WHERE) {
  foothill::kit::wait_flag({"WaitFlag", where}, Event, id);
}

template <bool OnlyVectorCores = true>
void SyncAll(FOOTHILL_WHERE) {
  foothill::kit::meet_cores({"SyncAll", where}, 0);
}

template <bool OnlyVectorCores = true>
void SyncAll(const GlobalTensor<std::int32_t>& /*flags*/,
             const LocalTensor<std::int32_t>& /*scratch*/, std::int64_t cores = 0, FOOTHILL_WHERE) {
  foothill::kit::meet_cores({"SyncAll", where}, cores);
}

#define FOOTHILL_ATOMIC(Name, atomic)                                        \
  template <class T>                                                         \
  void Name(FOOTHILL_WHERE) {                                                \
    foothill::kit::set_atomic({#Name, where}, foothill::kit::Atomic::atomic, \
                              foothill::kit::dtype_of<T>());                 \
  }
FOOTHILL_ATOMIC(SetAtomicAdd, add)
FOOTHILL_ATOMIC(SetAtomicMax, max)
FOOTHILL_ATOMIC(SetAtomicMin, min)
#undef FOOTHILL_ATOMIC

inline void SetAtomicNone(FOOTHILL_WHERE) {
  foothill::kit::set_atomic({"SetAtomicNone", where}, foothill::kit::Atomic::none,
                            foothill::DType::none);
}
inline void DisableDmaAtomic(FOOTHILL_WHERE) { SetAtomicNone(where); }

/// Scalar writes reach memory at once here.
template <class T, CacheLine Lines, DcciDst Destination = DcciDst::CACHELINE_OUT>
void DataCacheCleanAndInvalid(const GlobalTensor<T>& /*tensor*/) {}

}  // namespace AscendC
