#pragma once

// What the registering macros share.

/// Keeps a function, and so its static variables, to one library. Each project then has its own
/// registry, however many are loaded.
#define FOOTHILL_PER_LIBRARY __attribute__((visibility("hidden"))) inline

#define FOOTHILL_JOIN_TOKENS(a, b) a##b
#define FOOTHILL_JOIN(a, b) FOOTHILL_JOIN_TOKENS(a, b)

/// Followed by an expression, which is evaluated as the library loads.
// NOLINTBEGIN(misc-use-anonymous-namespace): the rest of the statement is the project's.
#define FOOTHILL_ON_LOAD \
  [[maybe_unused]] static const auto& FOOTHILL_JOIN(foothill_on_load_, __COUNTER__) =
// NOLINTEND(misc-use-anonymous-namespace)
