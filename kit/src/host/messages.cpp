#include "host/messages.h"

#include <fmt/ranges.h>

#include <array>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <set>
#include <utility>

#include "acl/runtime/failure.h"
#include "acl/runtime/lock.h"
#include "ascendc/host/logging.h"

namespace foothill::kit {
namespace {

thread_local LoggedErrors* keeper = nullptr;

void print(std::string_view level, std::string_view line) {
  static_cast<void>(std::fputs(fmt::format("foothill: {}: {}\n", level, line).c_str(), stderr));
}

}  // namespace

LoggedErrors::LoggedErrors() : outer_(std::exchange(keeper, this)) {}

LoggedErrors::~LoggedErrors() {
  keeper = outer_;
  for (const std::string& line : lines_) print("error", line);
}

std::string LoggedErrors::take() {
  const std::vector<std::string> lines = std::exchange(lines_, {});
  return lines.empty() ? "" : fmt::format(": {}", fmt::join(lines, "; "));
}

void warn_once(const std::string& message) {
  struct Subjects : std::set<std::string> {};
  const acl::Lock lock;
  if (acl::immortal<Subjects>().insert(message.substr(0, message.find(": "))).second)
    acl::warn(message);
}

// NOLINTNEXTLINE(modernize-avoid-variadic-functions): projects give printf's formats.
void log(Level level, Where where, const char* format, ...) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): we never set any.
  if (level == Level::detail && std::getenv("FOOTHILL_LOG") == nullptr) return;
  std::array<char, 1024> text{};
  std::va_list values;
  va_start(values, format);
  static_cast<void>(std::vsnprintf(text.data(), text.size(), format, values));
  va_end(values);
  std::string line = where.line == 0
                         ? fmt::format("{}: {}", where.file, text.data())
                         : fmt::format("{}:{}: {}", where.file, where.line, text.data());
  line.erase(line.find_last_not_of(" \n") + 1);
  if (level == Level::warning) return warn_once(line);
  if (level == Level::error && keeper != nullptr) return keeper->add(std::move(line));
  print(level == Level::error ? "error" : "log", line);
}

}  // namespace foothill::kit
