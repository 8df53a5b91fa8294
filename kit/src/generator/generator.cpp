#include "ascendc/generated/generator.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <ranges>
#include <sstream>

#include "core/contract.h"
#include "generator/sources.h"

namespace foothill::kit {
namespace {

namespace fs = std::filesystem;

/// Empty if there is no such file.
std::string read(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

void update(const fs::path& path, const std::string& text) {
  if (fs::exists(path) && read(path) == text) return;
  fs::create_directories(path.parent_path());
  if (!(std::ofstream(path, std::ios::binary) << text).flush())
    throw std::runtime_error(fmt::format("{} cannot be written", path.string()));
}

/// The word before the first parenthesis after each `__global__`.
std::vector<std::string> entries_in(std::string_view source) {
  std::vector<std::string> names;
  const auto is_in_word = [](unsigned char c) { return c == '_' || std::isalnum(c) != 0; };
  for (std::size_t at = 0; (at = source.find("__global__", at)) != std::string_view::npos; ++at) {
    std::string_view head = source.substr(at, source.find('(', at) - at);
    head = head.substr(0, head.find_last_not_of(" \t\r\n") + 1);
    names.emplace_back(std::ranges::find_if_not(head | std::views::reverse, is_in_word).base(),
                       head.end());
  }
  return names;
}

/// By custom both have the operator's name. Where they do not, there may be only one choice.
KernelEntry find_entry(const Schema& schema, const fs::path& project, const std::string& name) {
  const auto setting = [&](const char* key) {
    return schema.settings.contains(key) ? schema.settings.at(key) : name;
  };
  const fs::path folder = project / "op_kernel";
  fs::path file = folder / (setting("opFile.value") + ".cpp");
  if (!fs::exists(file)) {
    std::vector<fs::path> sources;
    std::ranges::copy_if(
        fs::directory_iterator(folder), std::back_inserter(sources), [](const fs::path& each) {
          // As project_files.cmake, it leaves out hidden files and those of
          // another chip.
          const std::string own = each.filename();
          return own.ends_with(".cpp") && !own.starts_with('.') && !own.contains("arch35");
        });
    if (sources.size() != 1)
      Contract(schema.type).refuse("{} is missing, but must hold the kernel", file.string());
    file = sources[0];
  }
  const std::string source = read(file);
  const std::vector<std::string> entries = entries_in(source);
  std::string function = setting("opInterface.value");
  if (!entries.empty() && !std::ranges::contains(entries, function)) function = entries.back();
  return {file, source, function};
}

void write_sources(const Declarations& declared, const fs::path& project, const std::string& name,
                   const fs::path& sources, const fs::path& headers) {
  const Schema schema = read_schema(declared.registry);
  const std::string header = fmt::format("aclnn_{}.h", name);
  update(headers / header, entry_header(schema));
  update(headers / "aclnnop" / header, fmt::format("#include \"../{}\"\n", header));
  update(sources / "entry.cpp", entry_source(schema));

  const KernelEntry entry = find_entry(schema, project, name);
  for (std::size_t column = 0; column < schema.columns.size(); ++column)
    update(sources / fmt::format("kernel_{}.cpp", column),
           kernel_source(schema, declared, entry, column));
  update(sources / "columns.cmake",
         fmt::format("set(last_column {})\n", schema.columns.size() - 1));

  // Kernel tests and editors see one column.
  const auto f32 = std::ranges::find(schema.columns, DType::f32,
                                     [](const Column& each) { return each[0].dtype; });
  update(
      sources / "kernel_macros.h",
      kernel_macros(schema, entry, f32 == schema.columns.end() ? 0 : f32 - schema.columns.begin()));
  update(sources / "kernel_structs.h", kernel_structs(schema, declared.tiling));
}

constexpr unsigned kMostSeconds = 20;

void give_up(int /*signal*/) {
  constexpr std::string_view kMessage =
      "foothill: error: the operator's definition does not return\n";
  _exit(write(STDERR_FILENO, kMessage.data(), kMessage.size()) < 0 ? 2 : 1);
}

}  // namespace

int generate(const Declarations& declared, int count, const char* const* arguments) {
  static_cast<void>(std::signal(SIGALRM, give_up));
  alarm(kMostSeconds);
  try {
    const std::vector<std::string> given(arguments + 1, arguments + count);
    write_sources(declared, given.at(0), given.at(1), given.at(2), given.at(3));
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "foothill: error: {}\n", error.what());
    return 1;
  }
}

}  // namespace foothill::kit
