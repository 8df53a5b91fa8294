// For libFuzzer. The build names one of the functions of choices.h.

#include "fuzz/choices.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t count) {
  using namespace foothill::testing;
  FOOTHILL_FUZZ(Choices({bytes, count}));
  return 0;
}
