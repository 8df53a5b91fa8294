// The fuzzers' bodies on seeded bytes, with any compiler.

#include "acl/fixture.h"
#include "fuzz/choices.h"

namespace foothill::testing {
namespace {

/// Zeros leave a call valid, so most bytes are that.
int accepted_of(int (*fuzz)(Choices), int runs, double share_of_zeros) {
  Random random(seed());
  std::bernoulli_distribution is_zero(share_of_zeros);
  int accepted = 0;
  for (int run = 0; run < runs; ++run) {
    std::vector<std::uint8_t> bytes(200);
    for (std::size_t i = 0; i < bytes.size(); ++i)
      bytes[i] = i >= 8 && is_zero(random) ? 0 : static_cast<std::uint8_t>(random());
    accepted += fuzz(Choices(bytes));
  }
  return accepted;
}

TEST(Fuzz, Inference) { EXPECT_GT(accepted_of(fuzz_inference, 5000, 0.5), 100); }

TEST(Fuzz, Entries) { EXPECT_GT(accepted_of(fuzz_entries, 2000, 0.5), 100); }

TEST(Fuzz, Runtime) {
  in_new_process({}, "(foothill: warning: [^\n]*\n)*",
                 [] { EXPECT_GT(accepted_of(fuzz_runtime, 1000, 0.1), 1000); });
}

}  // namespace
}  // namespace foothill::testing
