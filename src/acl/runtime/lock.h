#pragma once

#include "foothill/export.h"

namespace foothill::acl {

/// Guards all of the runtime's tables. It is recursive, and is never held while an operator runs
/// or memory is copied.
class FOOTHILL_API Lock {
 public:
  Lock();
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock();
};

/// The one object of a type. It is never destroyed, since programs release their handles from
/// static destructors too.
template <class T>
T& immortal() {
  static T* const object = new T();
  return *object;
}

}  // namespace foothill::acl
