#include "analysis/petsc/log_lines.hpp"

#include <algorithm>

namespace twoclock {
namespace {

constexpr std::string_view kBlanks = " \t\r\f\v";
constexpr std::string_view kDigits = "0123456789";
constexpr auto kNone = std::string_view::npos;

bool starts_with_digit(std::string_view text) { return text.find_first_of(kDigits) == 0; }

std::size_t date_length(std::string_view line) {
  constexpr std::string_view kNames =
      "Mon Tue Wed Thu Fri Sat Sun Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec ";
  if (line.size() < 4 || line[3] != ' ' || !kNames.contains(line.substr(0, 4))) return 0;
  // A day, a month, numbers and a time zone, in any order.
  std::size_t length = 0;
  for (const std::string_view word : words_in(line)) {
    const bool is_zone = word.size() <= 4 && word.ends_with('T');
    if (!starts_with_digit(word) && !is_zone && word != "UTC" &&
        !(word.size() == 3 && kNames.contains(word)))
      break;
    length = word.data() + word.size() - line.data();
  }
  return line.substr(0, length).contains(':') ? length : 0;
}

// Such as "20:", "20-", "04:30:11" or "2027-01-05T04:30:11Z".
std::size_t number_length(std::string_view line) {
  if (!starts_with_digit(line)) return 0;
  const std::size_t whole = std::min(line.find_first_not_of(kDigits), line.size());
  const std::string_view stamp = line.substr(0, line.find_first_not_of("0123456789:-./,+TZ"));
  const bool is_word = stamp.size() == line.size() || kBlanks.contains(line[stamp.size()]);
  constexpr std::size_t kShortestDate = 8;
  if (is_word && !stamp.ends_with('-') && (stamp.contains(':') || stamp.size() >= kShortestDate))
    return stamp.size();
  if (line.substr(whole).starts_with('\t')) return whole;
  const std::size_t last = stamp.find_last_of(':');
  if (last != kNone) return last + 1;
  return line.substr(whole).starts_with('-') ? whole + 1 : 0;
}

// grep's "job.out:".
std::size_t file_name_length(std::string_view line) {
  const std::size_t colon = line.find_first_of(": ");
  if (colon == kNone || line[colon] != ':' || line.substr(colon).starts_with("::")) return 0;
  return line.substr(0, colon).find_first_of("./") != kNone ? colon + 1 : 0;
}

std::size_t label_length(std::string_view line) {
  for (const std::string_view tag : {"<stdout>:", "<stderr>:", "| "}) {
    if (const std::size_t place = line.find(tag); place != kNone) return place + tag.size();
  }
  if (line.starts_with('[') && line.contains(']')) return line.find(']') + 1;
  if (line.starts_with(':') || line.starts_with('>')) return 1;
  return std::max({date_length(line), number_length(line), file_name_length(line)});
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::vector<std::string_view> words_in(std::string_view text) {
  std::vector<std::string_view> words;
  while (!(text = trimmed(text)).empty())
    text.remove_prefix(words.emplace_back(text.substr(0, text.find_first_of(kBlanks))).size());
  return words;
}

std::string plain_line(std::string_view line) {
  std::string plain(line);
  for (const std::string_view space :
       {"\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x87", "&nbsp;", "&gt;"}) {
    for (auto at = plain.find(space); at != kNone; at = plain.find(space, at))
      plain.replace(at, space.size(), " ");
  }
  // Latin-1's no-break space, unless it continues a letter of UTF-8.
  for (auto at = plain.find('\xa0'); at != kNone; at = plain.find('\xa0', at + 1)) {
    if (at == 0 || static_cast<unsigned char>(plain[at - 1]) < 0x80) plain[at] = ' ';
  }
  for (auto at = plain.find("\x1b["); at != kNone; at = plain.find("\x1b[", at))
    plain.erase(at,
                std::min(plain.find_first_not_of("0123456789;", at + 2), plain.size()) + 1 - at);
  plain.erase(0, plain.find_first_not_of("> \t"));
  return std::string(trimmed(plain));
}

std::string_view without_labels(std::string_view line) {
  while (const std::size_t length = label_length(line)) line = trimmed(line.substr(length));
  return line;
}

}  // namespace twoclock
