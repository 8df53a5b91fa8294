// Linked with a project's host code, this writes the project's generated sources.

#include "ascendc/generated/generator.h"

int main(int count, char** arguments) {
  using namespace foothill::kit;
  return generate({registry(), key_template(), tiling_structs()}, count, arguments);
}
