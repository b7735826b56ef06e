#pragma once

#include <cmath>
#include <format>
#include <ostream>
#include <string>
#include <vector>

namespace twoclock {

inline constexpr std::size_t kPageWidth = 120;

struct TextColumn {
  // A newline starts a second line.
  std::string title;
  // Text is set flush left, and numbers flush right.
  bool is_text;
  std::vector<std::string> cells = {};
};

// Shortens the widest text column's cells, in the middle, until the table fits the page.
void print_table(std::ostream& out, std::vector<TextColumn> columns);

// Breaks at spaces to fit the page.
void print_wrapped(std::ostream& out, const std::string& paragraph);

// Control characters in a name would garble a terminal.
std::string printable(std::string name);

// Three significant digits or more, without an exponent where that is short enough.
std::string figure(double value);

inline std::string duration(double time_s) { return figure(1e6 * time_s) + " us"; }
inline std::string percent_of(double share) {
  return std::format("{:.0f}%", std::round(100 * share));
}
inline std::string counted(std::int64_t count, const char* noun) {
  return std::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

// Leaves out empty parts.
std::string listed(const std::vector<std::string>& parts);
// Leaves out repeated parts too.
std::string listed_once(std::vector<std::string> parts);

}  // namespace twoclock
