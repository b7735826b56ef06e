#include "analysis/output/text_table.hpp"

#include <gtest/gtest.h>

#include <sstream>

namespace twoclock {
namespace {

std::string printed(const std::vector<std::string>& names) {
  std::ostringstream out;
  print_table(out, {{names[0], true, {names.begin() + 1, names.end()}},
                    {"1", false, std::vector<std::string>(names.size() - 1, "1")}});
  return out.str();
}

std::string repeated(const std::string& letter, int count) {
  std::string word;
  while (count-- > 0) word += letter;
  return word;
}

TEST(TextTable, ListsEachPartOnce) { EXPECT_EQ(listed_once({"", "b", "a", "", "b"}), "b, a"); }

TEST(TextTable, AlignsAndShortensByLettersAndNotBytes) {
  EXPECT_EQ(printed({"größe", "ab"}), "größe  1\nab     1\n");
  EXPECT_EQ(printed({repeated("ж", 200)}), repeated("ж", 58) + ".." + repeated("ж", 57) + "  1\n");
}

}  // namespace
}  // namespace twoclock
