#pragma once

/// The last parameter of a call, which tells the kit the caller's line.
#define FOOTHILL_WHERE ::foothill::kit::Where where = ::foothill::kit::Where::here()

namespace foothill::kit {

class Where {
 public:
  static constexpr Where here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
    return {file, line};
  }

  const char* file;
  int line;

 private:
  constexpr Where(const char* name, int number) : file(name), line(number) {}
};

}  // namespace foothill::kit
