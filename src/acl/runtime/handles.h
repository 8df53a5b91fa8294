#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include "acl/runtime/failure.h"
#include "acl/runtime/lock.h"

// What a program holds is not an address but a number that is never used twice. So a handle that
// was destroyed, or is of another type, is an error with a message and never a crash.
// Every function here needs the Lock.

namespace foothill::acl {

struct FOOTHILL_API Object {
  Object() = default;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object() = default;
};

/// Names a type of Object, and says how a stale handle of it is reported.
struct HandleType {
  std::string_view name;
  int status;
  std::string_view cause = "it was destroyed, or never created";
};

FOOTHILL_API void* add_handle(std::shared_ptr<Object> object, const HandleType& type);

/// Null if the handle is not a live one of that type.
FOOTHILL_API const std::shared_ptr<Object>* find_handle(const void* handle, const HandleType& type);

/// The handle must be live.
FOOTHILL_API void remove_handle(const void* handle);

/// T has a static `kType`.
template <class T>
void* add_handle(std::shared_ptr<T> object) {
  return add_handle(std::move(object), T::kType);
}

template <class T>
T* try_lookup(const void* handle) {
  const std::shared_ptr<Object>* const found = find_handle(handle, T::kType);
  return found == nullptr ? nullptr : static_cast<T*>(found->get());
}

template <class T>
T& lookup(const void* handle, std::string_view argument) {
  if (T* const object = try_lookup<T>(handle)) return *object;
  if (handle == nullptr) throw Failure(T::kType.status, "{} is null, but is required", argument);
  throw Failure(T::kType.status, "{} is not a live {}: {}", argument, T::kType.name,
                T::kType.cause);
}

/// Keeps the object alive after the Lock is released.
template <class T>
std::shared_ptr<T> share(const void* handle, std::string_view argument) {
  lookup<T>(handle, argument);
  return std::static_pointer_cast<T>(*find_handle(handle, T::kType));
}

}  // namespace foothill::acl
