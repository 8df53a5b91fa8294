#include "threads.h"

#include <algorithm>
#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <limits>
#include <memory>
#include <span>
#include <vector>

namespace stand_in {

Running running;

namespace {

using boost::context::fiber;

struct Barrier {
  unsigned expected = 0;
  unsigned arrived = 0;
  unsigned passes = 0;

  void open_if_full() {
    if (arrived < expected) return;
    arrived = 0;
    ++passes;
  }
};

struct Warp {
  Barrier barrier{kLanes};  // A lane that has left is never excused: its shuffles are undefined.
  std::array<std::array<Offer, kLanes>, 2> offers{};
};

struct Block {
  unsigned number = 0;
  Barrier barrier;
  std::vector<std::byte> shared;
  std::vector<Warp> warps;
};

struct Copy {
  float* to;
  const float* from;
  std::size_t group;
};

/// Its fiber runs one kernel after another, since making one costs more than most kernels do.
struct Thread {
  fiber own;
  fiber scheduler;
  Block* block = nullptr;
  unsigned number = 0;
  bool is_done = true;
  const Barrier* barrier = nullptr;
  unsigned awaited_pass = 0;
  std::deque<Copy> copies;
  std::size_t groups = 0;

  bool can_run() const {
    return !is_done && (barrier == nullptr || barrier->passes != awaited_pass);
  }
  void pause() { scheduler = std::move(scheduler).resume(); }
};

Thread* current = nullptr;
const std::function<void()>* current_kernel = nullptr;
bool gave_way = false;

Thread& thread_at(std::size_t i) {
  constexpr std::size_t kStackBytes = std::size_t{256} << 10;
  static auto* const pool = new std::deque<Thread>();
  while (pool->size() <= i) {
    Thread& thread = pool->emplace_back();
    thread.own = fiber(std::allocator_arg, boost::context::protected_fixedsize_stack(kStackBytes),
                       [&thread](fiber&& scheduler) -> fiber {
                         for (thread.scheduler = std::move(scheduler);; thread.pause()) {
                           (*current_kernel)();
                           thread.is_done = true;
                           --thread.block->barrier.expected;
                           thread.block->barrier.open_if_full();
                         }
                       });
  }
  return (*pool)[i];
}

void wait_at(Barrier& barrier) {
  Thread& thread = *current;
  thread.barrier = &barrier;
  thread.awaited_pass = barrier.passes;
  ++barrier.arrived;
  barrier.open_if_full();
  thread.pause();
}

/// Runs a warp for as long as it can go on by itself, and says whether it could at all.
bool run_warp(std::span<Thread* const> lanes, bool backwards) {
  bool ran = false;
  gave_way = false;
  for (bool again = true; again && !gave_way;) {
    again = false;
    for (std::size_t i = 0; i < lanes.size(); ++i) {
      Thread& thread = *lanes[backwards ? lanes.size() - 1 - i : i];
      if (!thread.can_run()) continue;
      again = ran = true;
      current = &thread;
      thread.barrier = nullptr;
      running.thread.x = thread.number;
      running.block.x = thread.block->number;
      running.shared = thread.block->shared.data();
      thread.own = std::move(thread.own).resume();
    }
  }
  return ran;
}

void run_blocks(const Shape& shape, unsigned first, unsigned count) {
  static bool backwards = false;
  std::vector<Block> blocks(count);
  std::vector<Thread*> threads;
  for (Block& block : blocks) {
    block = {first++,
             {shape.threads},
             std::vector(shape.shared_bytes, std::byte{0xFF}),
             std::vector<Warp>(shape.threads / kLanes)};
    for (unsigned number = 0; number < shape.threads; ++number) {
      Thread& thread = *threads.emplace_back(&thread_at(threads.size()));
      thread.block = &block;
      thread.number = number;
      thread.is_done = false;
      thread.copies.clear();
    }
  }
  const std::size_t warps = threads.size() / kLanes;
  while (!std::ranges::all_of(threads, &Thread::is_done)) {
    backwards = !backwards;
    bool ran = false;
    for (std::size_t i = 0; i < warps; ++i)
      ran = run_warp(std::span(threads).subspan((backwards ? warps - 1 - i : i) * kLanes, kLanes),
                     backwards) ||
            ran;
    if (ran) continue;
    std::fputs("The kernel's threads wait for each other at different barriers or shuffles.\n",
               stderr);
    std::abort();
  }
}

}  // namespace

void run_grid(const Shape& shape, const std::function<void()>& kernel) {
  current_kernel = &kernel;
  running.threads.x = shape.threads;
  running.blocks.x = shape.blocks;
  if (shape.together) return run_blocks(shape, 0, shape.blocks);
  for (unsigned block = shape.blocks; block-- > 0;) run_blocks(shape, block, 1);
}

void meet_block() { wait_at(current->block->barrier); }

const std::array<Offer, kLanes>& meet_warp(const Offer& offer) {
  Warp& warp = current->block->warps[current->number / kLanes];
  // No lane can be two meetings ahead of another.
  auto& offers = warp.offers[warp.barrier.passes % 2];
  offers[current->number % kLanes] = offer;
  wait_at(warp.barrier);
  return offers;
}

void give_way() {
  gave_way = true;
  current->pause();
}

void defer_copy(float* to, const float* from) {
  *to = std::numeric_limits<float>::quiet_NaN();
  current->copies.push_back({to, from, current->groups});
}

void close_copies() { ++current->groups; }

void make_copies(std::size_t groups_left) {
  for (auto& copies = current->copies;
       !copies.empty() && copies.front().group + groups_left < current->groups; copies.pop_front())
    *copies.front().to = *copies.front().from;
}

}  // namespace stand_in
