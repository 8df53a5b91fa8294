#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

#include "acl/runtime/backend.h"
#include "acl/runtime/handles.h"

// A stream records what the program has waited for, so that a read which would race on an NPU can
// be named, even where work runs as it is launched.

namespace foothill::acl {

/// How far a stream has got, in launches. It outlives the stream.
struct Timeline {
  std::uint64_t launched = 0;
  std::uint64_t synchronized = 0;  ///< The launches that the host has waited for.
};

/// For some streams, a number of launches.
using Progress = std::map<std::shared_ptr<Timeline>, std::uint64_t>;

/// The host has waited for all of `progress`. Needs the Lock.
void synchronize(const Progress& progress);

class FOOTHILL_API Stream : public Object {
 public:
  static const HandleType kType;

  explicit Stream(aclrtContext context);

  aclrtContext context() const { return context_; }
  Queue& queue() const { return *queue_; }

  /// Waits for a launch that another thread is running, and holds back the next one.
  /// Take it before the Lock, never after.
  std::unique_lock<std::mutex> take_turn();

  // The rest need the Lock.

  const std::shared_ptr<Timeline>& timeline() const { return timeline_; }

  /// Everything that comes before this stream's next launch.
  Progress progress() const;

  void wait_for(const Progress& progress);

  /// Whether that launch of `other` comes before this stream's next one.
  bool follows(const std::shared_ptr<Timeline>& other, std::uint64_t launch) const;

  /// The host has waited for this stream.
  void mark_synchronized();

 private:
  aclrtContext context_;
  std::unique_ptr<Queue> queue_;
  std::mutex running_;
  std::uint64_t forks_seen_ = 0;
  std::shared_ptr<Timeline> timeline_ = std::make_shared<Timeline>();
  Progress awaited_;
};

/// Null is the default stream of this thread's context.
FOOTHILL_API std::shared_ptr<Stream> stream_of(aclrtStream handle);

/// Waits for a stream. The Lock must not be held.
void synchronize(Stream& stream);

}  // namespace foothill::acl
