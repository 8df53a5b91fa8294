// The manual says nothing that the sources do not.

#include <filesystem>
#include <fstream>
#include <regex>
#include <sstream>

#include "support/harness.h"

namespace foothill::testing {
namespace {

namespace fs = std::filesystem;

fs::path root() { return FOOTHILL_SOURCE_DIR; }

std::string read(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

std::vector<std::string> matches(const std::string& text, const char* pattern) {
  const std::regex expression(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), expression, 1),
          std::sregex_token_iterator()};
}

TEST(Docs, EveryLinkLeadsToAFile) {
  std::vector<fs::path> pages{root() / "README.md"};
  pages.insert(pages.end(), fs::directory_iterator(root() / "docs"), {});
  int links = 0;
  for (const fs::path& page : pages) {
    if (page.extension() != ".md") continue;
    for (const std::string& target : matches(read(page), R"(\]\(([^):#]+)[)#])")) {
      EXPECT_TRUE(fs::exists(page.parent_path() / target)) << page << " links to " << target;
      ++links;
    }
  }
  EXPECT_GT(links, 10);
}

TEST(Docs, ShowEveryChipLimit) {
  const std::string page = read(root() / "docs/aclnn.md");
  const auto limits =
      matches(read(root() / "src/aclnn/chip_limits.cpp"), R"re(Generation::\w+,\s+"([^"]+)")re");
  EXPECT_GT(limits.size(), 5U);
  for (const std::string& limit : limits) EXPECT_TRUE(page.contains("| " + limit + " |")) << limit;
}

}  // namespace
}  // namespace foothill::testing
