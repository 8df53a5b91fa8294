// A GruStream must neither allocate nor make a system call. This is a program of its own, since it
// replaces operator new and gives up the right to system calls.

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <array>
#include <cstdlib>
#include <vector>

#include "foothill/foothill.h"

namespace {

int allocations = 0;

bool forbid_system_calls() {
  std::array<sock_filter, 4> filter{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                     BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
                                     BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
                                     BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)}};
  const sock_fprog program{filter.size(), filter.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

}  // namespace

// NOLINTBEGIN(*-no-malloc)
void* operator new(std::size_t bytes) {
  ++allocations;
  return std::malloc(bytes);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }
// NOLINTEND(*-no-malloc)

int main() {
  using foothill::DType;
  constexpr std::int64_t kWidth = 512;  // A whole sequence of this width would use threads.
  std::vector<float> weights(3 * kWidth * kWidth, 0.001F);
  std::vector<float> frame(2 * kWidth, 1);
  const std::vector<foothill::ConstTensor> params(
      4, {weights.data(), DType::f32, {3 * kWidth, kWidth}});
  foothill::GruStream stream(params, 1, {.num_layers = 2, .bias = false});
  const int by_the_constructor = allocations;
  if (by_the_constructor < 4 || !forbid_system_calls()) return 2;

  const foothill::Tensor x(frame.data(), stream.output_spec());
  const foothill::Tensor state(frame.data(), stream.state_spec());
  stream.reset(state);
  for (int step = 0; step < 3; ++step) stream.step(x, x);
  stream.read_state(state);
  std::_Exit(allocations == by_the_constructor && frame[0] < 1 ? EXIT_SUCCESS : EXIT_FAILURE);
}
