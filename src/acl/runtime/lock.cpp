#include "acl/runtime/lock.h"

#include <pthread.h>

#include <mutex>

namespace foothill::acl {
namespace {

// A std::recursive_mutex remembers its owner's thread id, which a forked child no longer has.
std::mutex tables;
thread_local int depth = 0;

void acquire() {
  if (depth++ == 0) tables.lock();
}

void release() {
  if (--depth == 0) tables.unlock();
}

// The child gets whole tables, and a lock that no vanished thread holds.
[[maybe_unused]] const int fork_handlers = pthread_atfork(acquire, release, release);

}  // namespace

Lock::Lock() { acquire(); }
Lock::~Lock() { release(); }

}  // namespace foothill::acl
