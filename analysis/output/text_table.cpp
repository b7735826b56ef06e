#include "analysis/output/text_table.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <numeric>
#include <ranges>
#include <set>
#include <sstream>

namespace twoclock {
namespace {

constexpr std::size_t kGap = 2;

// In UTF-8.
bool starts_a_letter(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; }

std::size_t letters_in(const std::string& cell) {
  return std::ranges::count_if(cell, starts_a_letter);
}

std::string shortened(const std::string& cell, std::size_t width) {
  if (letters_in(cell) <= width) return cell;
  std::vector<std::size_t> starts;
  for (std::size_t byte = 0; byte < cell.size(); ++byte) {
    if (starts_a_letter(cell[byte])) starts.push_back(byte);
  }
  const std::size_t tail = (width - 2) / 2;
  return cell.substr(0, starts[width - 2 - tail]) + ".." +
         cell.substr(starts[starts.size() - tail]);
}

}  // namespace

void print_table(std::ostream& out, std::vector<TextColumn> columns) {
  constexpr std::size_t kNarrowest = 8;
  const bool has_two_title_lines = std::ranges::any_of(
      columns, [](const TextColumn& column) { return column.title.contains('\n'); });
  std::vector<std::size_t> widths;
  for (auto& [title, is_text, cells] : columns) {
    const std::size_t cut = title.find('\n');
    cells.insert(cells.begin(), title.substr(cut + 1));
    if (has_two_title_lines)
      cells.insert(cells.begin(), title.contains('\n') ? title.substr(0, cut) : "");
    widths.push_back(std::ranges::max(cells | std::views::transform(letters_in)));
  }
  const auto numbers = std::views::iota(0UZ, columns.size());
  while (std::accumulate(widths.begin(), widths.end(), kGap * (widths.size() - 1)) > kPageWidth) {
    const std::size_t widest = std::ranges::max(numbers, {}, [&](std::size_t column) {
      return columns[column].is_text ? widths[column] : 0;
    });
    if (widths[widest] <= kNarrowest) break;
    --widths[widest];
  }
  for (std::size_t row = 0; row < columns.front().cells.size(); ++row) {
    std::string line;
    for (const auto& [column, width] : std::views::zip(columns, widths)) {
      const std::string words = printable(shortened(column.cells[row], width));
      const std::string padding(width - letters_in(words), ' ');
      line += (column.is_text ? words + padding : padding + words) + std::string(kGap, ' ');
    }
    out << line.substr(0, line.find_last_not_of(' ') + 1) << '\n';
  }
}

std::string listed(const std::vector<std::string>& parts) {
  return parts | std::views::filter([](const std::string& part) { return !part.empty(); }) |
         std::views::join_with(std::string_view(", ")) | std::ranges::to<std::string>();
}

std::string listed_once(std::vector<std::string> parts) {
  std::set<std::string> seen;
  for (std::string& part : parts) {
    if (!seen.insert(part).second) part.clear();
  }
  return listed(parts);
}

void print_wrapped(std::ostream& out, const std::string& paragraph) {
  std::istringstream words(printable(paragraph));
  std::string line;
  for (std::string word; words >> word;) {
    if (!line.empty() && line.size() + 1 + word.size() > kPageWidth) {
      out << line << '\n';
      line = " ";
    }
    line += (line.empty() ? "" : " ") + word;
  }
  out << line << '\n';
}

std::string printable(std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::iscntrl(letter) != 0; }, ' ');
  return name;
}

std::string figure(double value) {
  if (!std::isfinite(value)) return "-";
  if (value == 0) return "0";
  const int decimals = 2 - static_cast<int>(std::floor(std::log10(std::abs(value))));
  if (decimals > 5) return std::format("{:.1e}", value);
  return std::format("{:.{}f}", value, std::max(decimals, 0));
}

}  // namespace twoclock
