#pragma once

// Lines of a log as people pass them on.

#include <charconv>
#include <cmath>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

namespace twoclock {

inline auto pieces_of(std::string_view text, char separator) {
  return text | std::views::split(separator) |
         std::views::transform([](auto piece) { return std::string_view(piece); });
}

std::string_view trimmed(std::string_view text);
std::vector<std::string_view> words_in(std::string_view text);

// Nothing unless the whole word is a finite number that is not negative.
inline std::optional<double> amount_in(std::string_view word) {
  double value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  const bool is_whole = error == std::errc() && end == word.data() + word.size();
  return is_whole && std::isfinite(value) && value >= 0 ? std::optional(value) : std::nullopt;
}

// With plain spaces for no-break ones, and without colours or a mail's quoting.
std::string plain_line(std::string_view line);

// Takes off what launchers, grep and loggers put before a line: ranks, names, numbers and times.
std::string_view without_labels(std::string_view line);

}  // namespace twoclock
