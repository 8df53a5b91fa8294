#pragma once

#include <cstdint>

#include "ascendc/kernel/synchronization.h"

namespace AscendC {

enum class TPosition : std::uint8_t { GM, VECIN, VECOUT, VECCALC };
using QuePosition = TPosition;

class TPipe;

}  // namespace AscendC

namespace foothill::kit {

/// A queue or a scratch buffer of the core's. It ends with the pipe that made it.
struct Handle {
  std::int32_t number = -1;
  std::uint32_t pipe = 0;
};

struct Lease {
  Local place;
  std::int64_t bytes;

  template <class T>
  AscendC::LocalTensor<T> as() const {
    return {place, bytes};
  }
};

struct Route {
  AscendC::TPosition from;
  AscendC::TPosition to;
};

struct QueueShape : Route {
  int depth;
};

FOOTHILL_API void open_pipe(const Call& call, AscendC::TPipe* pipe);
FOOTHILL_API void reset_pipe(const Call& call);
FOOTHILL_API void close_pipe(const AscendC::TPipe* pipe) noexcept;
FOOTHILL_API AscendC::TPipe* current_pipe(const Call& call);

FOOTHILL_API Handle make_queue(const Call& call, const QueueShape& shape, std::int64_t buffers,
                               std::int64_t bytes);
FOOTHILL_API Lease take_buffer(const Call& call, const Handle& queue);
FOOTHILL_API void enqueue(const Call& call, const Handle& queue, const Route& route,
                          const Local& tensor);
FOOTHILL_API Lease dequeue(const Call& call, const Handle& queue, const Route& route);
FOOTHILL_API void give_back(const Call& call, const Handle& queue, const Local& tensor);

FOOTHILL_API Handle make_scratch(const Call& call, std::int64_t bytes);

/// Without `has_size`, the whole buffer.
FOOTHILL_API Lease view_scratch(const Call& call, const Handle& scratch, bool has_size,
                                std::int64_t bytes, std::int64_t offset);

}  // namespace foothill::kit

namespace AscendC {

template <TPosition From, TPosition To, std::int32_t Depth, auto Options = 0>
class TQueBind {
 public:
  template <class T>
  LocalTensor<T> AllocTensor(FOOTHILL_WHERE) {
    return foothill::kit::take_buffer({"AllocTensor", where}, handle_).template as<T>();
  }

  template <TPosition Source, TPosition Destination, class T>
  bool EnQue(const LocalTensor<T>& tensor, FOOTHILL_WHERE) {
    foothill::kit::enqueue({"EnQue", where}, handle_, {Source, Destination}, tensor.place());
    return true;
  }

  template <class T>
  bool EnQue(const LocalTensor<T>& tensor, FOOTHILL_WHERE) {
    return EnQue<From, To, T>(tensor, where);
  }

  template <TPosition Source, TPosition Destination, class T>
  LocalTensor<T> DeQue(FOOTHILL_WHERE) {
    return foothill::kit::dequeue({"DeQue", where}, handle_, {Source, Destination})
        .template as<T>();
  }

  template <class T>
  LocalTensor<T> DeQue(FOOTHILL_WHERE) {
    return DeQue<From, To, T>(where);
  }

  template <class T>
  void FreeTensor(const LocalTensor<T>& tensor, FOOTHILL_WHERE) {
    foothill::kit::give_back({"FreeTensor", where}, handle_, tensor.place());
  }

 private:
  friend class TPipe;
  foothill::kit::Handle handle_;
};

template <TPosition Position, std::int32_t Depth, auto Options = 0>
class TQue
    : public TQueBind<Position == TPosition::VECIN ? TPosition::GM : Position,
                      Position == TPosition::VECOUT ? TPosition::GM : Position, Depth, Options> {};

template <TPosition Position = TPosition::VECCALC>
class TBuf {
 public:
  template <class T>
  LocalTensor<T> Get(FOOTHILL_WHERE) const {
    return foothill::kit::view_scratch({"Get", where}, handle_, false, 0, 0).template as<T>();
  }

  template <class T>
  LocalTensor<T> Get(std::uint32_t elements, FOOTHILL_WHERE) const {
    return foothill::kit::view_scratch({"Get", where}, handle_, true,
                                       foothill::kit::bytes_of_elements<T>(elements), 0)
        .template as<T>();
  }

  template <class T>
  LocalTensor<T> GetWithOffset(std::uint32_t elements, std::uint32_t offset_bytes,
                               FOOTHILL_WHERE) const {
    return foothill::kit::view_scratch({"GetWithOffset", where}, handle_, true,
                                       foothill::kit::bytes_of_elements<T>(elements), offset_bytes)
        .template as<T>();
  }

 private:
  friend class TPipe;
  foothill::kit::Handle handle_;
};

// NOLINTBEGIN(readability-convert-member-functions-to-static): the core holds the pipe's state.
class TPipe {
 public:
  TPipe(FOOTHILL_WHERE) { foothill::kit::open_pipe({"TPipe", where}, this); }
  TPipe(const TPipe&) = delete;
  TPipe& operator=(const TPipe&) = delete;
  ~TPipe() { Destroy(); }

  void Destroy() const { foothill::kit::close_pipe(this); }
  void Reset(FOOTHILL_WHERE) { foothill::kit::reset_pipe({"Reset", where}); }

  template <TPosition From, TPosition To, std::int32_t Depth, auto Options>
  bool InitBuffer(TQueBind<From, To, Depth, Options>& queue, std::uint8_t buffers,
                  std::uint32_t bytes, FOOTHILL_WHERE) {
    queue.handle_ =
        foothill::kit::make_queue({"InitBuffer", where}, {{From, To}, Depth}, buffers, bytes);
    return true;
  }

  template <TPosition Position>
  bool InitBuffer(TBuf<Position>& buffer, std::uint32_t bytes, FOOTHILL_WHERE) {
    buffer.handle_ = foothill::kit::make_scratch({"InitBuffer", where}, bytes);
    return true;
  }

  TEventID FetchEventID(HardEvent event, FOOTHILL_WHERE) {
    return foothill::kit::free_event({"FetchEventID", where}, event, false);
  }

  template <HardEvent Event>
  TEventID FetchEventID(FOOTHILL_WHERE) {
    return FetchEventID(Event, where);
  }

  template <HardEvent Event>
  TEventID AllocEventID(FOOTHILL_WHERE) {
    return foothill::kit::free_event({"AllocEventID", where}, Event, true);
  }

  template <HardEvent Event>
  void ReleaseEventID(int id, FOOTHILL_WHERE) {
    foothill::kit::release_event({"ReleaseEventID", where}, Event, id);
  }
};
// NOLINTEND(readability-convert-member-functions-to-static)

}  // namespace AscendC

inline AscendC::TPipe* GetTPipePtr(FOOTHILL_WHERE) {
  return foothill::kit::current_pipe({"GetTPipePtr", where});
}

namespace AscendC {
using ::GetTPipePtr;
}  // namespace AscendC
