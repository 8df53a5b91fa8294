#pragma once

#include <string>
#include <vector>

namespace foothill::kit {

/// While it lives, it keeps what this thread logs with OP_LOGE. It prints what nobody takes.
class LoggedErrors {
 public:
  LoggedErrors();
  LoggedErrors(const LoggedErrors&) = delete;
  LoggedErrors& operator=(const LoggedErrors&) = delete;
  ~LoggedErrors();

  void add(std::string line) { lines_.push_back(std::move(line)); }

  /// To end a message with: empty, or a colon and the lines.
  std::string take();

 private:
  LoggedErrors* outer_;
  std::vector<std::string> lines_;
};

/// Prints to stderr, unless an earlier warning of this process had the same text up to its first
/// ": ". That part names a line of source, or an operator.
void warn_once(const std::string& message);

}  // namespace foothill::kit
