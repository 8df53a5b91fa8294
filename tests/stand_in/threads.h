#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>

// A GPU's threads as fibers. Each runs until it must wait, and they take turns in a changing order,
// so that a missing barrier shows. A deadlock aborts.

#pragma GCC visibility push(default)
namespace stand_in {

inline constexpr int kMultiprocessors = 4;
inline constexpr int kLanes = 32;

struct Shape {
  unsigned blocks;
  unsigned threads;
  std::size_t shared_bytes;
  bool together;
};

void run_grid(const Shape& shape, const std::function<void()>& kernel);

// The rest are for the threads of a grid.

struct Position {
  unsigned x = 0;
};

struct Running {
  Position thread;
  Position block;
  Position threads;
  Position blocks;
  std::byte* shared;  ///< Starts as NaNs.
};
extern Running running;

void meet_block();

using Offer = std::array<std::uint64_t, 3>;

/// Waits for the whole warp, and gives what each lane offered.
const std::array<Offer, kLanes>& meet_warp(const Offer& offer);

/// Lets the other blocks go on.
void give_way();

/// A copy is made only when it is waited for.
void defer_copy(float* to, const float* from);
void close_copies();
void make_copies(std::size_t groups_left);

}  // namespace stand_in
#pragma GCC visibility pop
