// A core's pipe, and the queues and scratch buffers that it deals out.

#include <algorithm>
#include <cstring>

#include "kernel/running_core.h"

namespace foothill::kit {
namespace {

using AscendC::TPosition;
using State = Buffer::State;

constexpr Index kMostBuffers = 64;
constexpr Index kMostInUse = 8;

bool passes_through(const Route& route) {
  return route.from == TPosition::VECIN && route.to == TPosition::VECOUT;
}
pipe_t producer_of(const Route& route) {
  return route.from == TPosition::GM || passes_through(route) ? PIPE_MTE2 : PIPE_V;
}
pipe_t consumer_of(const Route& route) {
  return route.to == TPosition::GM || passes_through(route) ? PIPE_MTE3 : PIPE_V;
}

RunningCore& with_pipe(const Call& call) {
  RunningCore& core = RunningCore::of(call);
  if (core.pipe == nullptr) core.fail(call, "this core has no TPipe");
  return core;
}

void drop_buffers(RunningCore& core) {
  core.check_buffers_returned();
  core.buffers.clear();
  core.queues.clear();
  core.ub_used = 0;
  ++core.pipe_number;
}

/// Gives their numbers.
Range add_buffers(RunningCore& core, const Call& call, Index count, Index bytes,
                  Buffer::State state) {
  const Index each = round_up(bytes, kBlockBytes);
  const Index first = std::ssize(core.buffers);
  if (first + count > kMostBuffers)
    core.fail(call, "that makes {} buffers, but a pipe may have at most {}", first + count,
              kMostBuffers);
  if (core.ub_used + count * each > kUbBytes)
    core.fail(call, "{} x {} bytes bring the buffers to {} bytes, but UB has only {}", count, each,
              core.ub_used + count * each, kUbBytes);
  std::memset(core.ub + core.ub_used, kUndefinedByte, count * each);
  for (Index i = 0; i < count; ++i, core.ub_used += each)
    core.buffers.push_back({core.ub + core.ub_used, each, call, state, ++core.leases});
  core.usage.peak_ub_bytes = std::max(core.usage.peak_ub_bytes, core.ub_used);
  return {first, first + count};
}

void expect_live(const RunningCore& core, const Call& call, const Handle& handle) {
  if (handle.number < 0 || handle.pipe != core.pipe_number)
    core.fail(call, "it has no buffer: {}",
              handle.number < 0 ? "call InitBuffer first" : "its pipe was reset or destroyed");
}

Queue& queue_of(RunningCore& core, const Call& call, const Handle& handle) {
  expect_live(core, call, handle);
  return core.queues[handle.number];
}

Buffer& held_buffer(RunningCore& core, const Call& call, const Queue& queue, const Local& tensor) {
  Buffer& buffer = core.buffer_of(call, "the tensor", tensor);
  if (!queue.buffers.meets({tensor.buffer, tensor.buffer + 1}))
    core.fail(call, "the tensor belongs to {}, not to this queue",
              buffer.state == State::scratch ? "a TBuf" : "another queue");
  if (buffer.state == State::queued)
    core.fail(call, "the tensor is still in the queue: take it out with DeQue first");
  return buffer;
}

Lease hand_over(RunningCore& core, std::deque<int>& from, pipe_t stage) {
  const int number = from.front();
  from.pop_front();
  Buffer& buffer = core.buffers[number];
  buffer.state = State::held;
  core.clocks.await(stage, buffer.signal);
  core.clocks.await(PIPE_S, buffer.signal);
  buffer.uses.hand_over(stage, core.clocks);
  return {{number, buffer.lease, 0}, buffer.bytes};
}

}  // namespace

void RunningCore::check_buffers_returned() {
  for (const Buffer& buffer : buffers) {
    if (buffer.state == State::held || buffer.state == State::queued)
      warn(buffer.latest, "this tensor was never given back with FreeTensor");
  }
}

void open_pipe(const Call& call, AscendC::TPipe* pipe) {
  RunningCore& core = RunningCore::of(call);
  if (core.pipe != nullptr)
    core.fail(call, "this core has a TPipe already, and may have only one at a time");
  core.pipe = pipe;
}

void reset_pipe(const Call& call) { drop_buffers(with_pipe(call)); }

void close_pipe(const AscendC::TPipe* pipe) noexcept {
  RunningCore* const core = RunningCore::current;
  if (core == nullptr || core->pipe != pipe) return;
  drop_buffers(*core);
  core->pipe = nullptr;
}

AscendC::TPipe* current_pipe(const Call& call) { return with_pipe(call).pipe; }

Handle make_queue(const Call& call, const QueueShape& shape, Index buffers, Index bytes) {
  RunningCore& core = with_pipe(call);
  if (buffers == 0) core.fail(call, "a queue must have at least one buffer");
  Queue queue{producer_of(shape), consumer_of(shape),
              shape.from == TPosition::GM ? shape.to : shape.from, shape.depth,
              add_buffers(core, call, buffers, bytes, State::free)};
  for (Index number = queue.buffers.begin; number < queue.buffers.end; ++number)
    queue.free.push_back(static_cast<int>(number));
  core.queues.push_back(std::move(queue));
  return {static_cast<int>(core.queues.size() - 1), core.pipe_number};
}

Lease take_buffer(const Call& call, const Handle& queue) {
  RunningCore& core = RunningCore::of(call);
  Queue& own = queue_of(core, call, queue);
  if (own.free.empty())
    core.fail(call, "all {} of the queue's buffers are in use, so a device would wait for ever",
              own.buffers.size());
  Index in_use = 0;
  for (const Queue& other : core.queues)
    in_use += other.position == own.position ? other.buffers.size() - std::ssize(other.free) : 0;
  if (in_use == kMostInUse)
    core.fail(call, "{} queue buffers of this position are in use already, which is the most",
              in_use);
  core.buffers[own.free.front()].latest = call;
  return hand_over(core, own.free, own.producer);
}

void enqueue(const Call& call, const Handle& queue, const Route& route, const Local& tensor) {
  RunningCore& core = RunningCore::of(call);
  Queue& own = queue_of(core, call, queue);
  Buffer& buffer = held_buffer(core, call, own, tensor);
  if (std::ssize(own.queued) >= own.depth)
    core.fail(call, "the queue is full: its depth is {}", own.depth);
  buffer.state = State::queued;
  buffer.signal = core.clocks.signal(producer_of(route));
  own.queued.push_back(tensor.buffer);
}

Lease dequeue(const Call& call, const Handle& queue, const Route& route) {
  RunningCore& core = RunningCore::of(call);
  Queue& own = queue_of(core, call, queue);
  if (own.queued.empty()) core.fail(call, "the queue is empty, so a device would wait for ever");
  return hand_over(core, own.queued, consumer_of(route));
}

void give_back(const Call& call, const Handle& queue, const Local& tensor) {
  RunningCore& core = RunningCore::of(call);
  Queue& own = queue_of(core, call, queue);
  Buffer& buffer = held_buffer(core, call, own, tensor);
  buffer.state = State::free;
  buffer.lease = ++core.leases;
  buffer.signal = core.clocks.signal(own.consumer);
  own.free.push_back(tensor.buffer);
}

Handle make_scratch(const Call& call, Index bytes) {
  RunningCore& core = with_pipe(call);
  return {static_cast<int>(add_buffers(core, call, 1, bytes, State::scratch).begin),
          core.pipe_number};
}

Lease view_scratch(const Call& call, const Handle& scratch, bool has_size, Index bytes,
                   Index offset) {
  RunningCore& core = RunningCore::of(call);
  expect_live(core, call, scratch);
  const Buffer& buffer = core.buffers[scratch.number];
  const Lease lease{{scratch.number, buffer.lease, offset}, has_size ? bytes : buffer.bytes};
  core.expect_aligned(call, "the tensor", lease.place);
  core.locate(call, "the tensor", lease.place, {0, lease.bytes});
  return lease;
}

}  // namespace foothill::kit
