#pragma once

#include <memory>
#include <set>

#include "acl/runtime/stream.h"

namespace foothill::acl {

struct Context : Object {
  static const HandleType kType;

  aclrtContext handle = nullptr;
  int device = 0;
  std::shared_ptr<Stream> default_stream;
  std::set<aclrtStream> streams;
};

/// This thread's context, or a Failure if it has none. Needs the Lock.
Context& current_context();

}  // namespace foothill::acl
