#include "analysis/petsc/log_row.hpp"

#include <algorithm>
#include <format>
#include <span>
#include <utility>

#include "analysis/petsc/events.hpp"
#include "analysis/petsc/log_lines.hpp"

namespace twoclock {
namespace {

using Word = std::string_view;
using Words = std::span<const Word>;

// In a shape, 0 stands for any digit and + for either sign.
constexpr Word kTime = "0.0000e+00";
constexpr Word kFlops = "0.00e+00";
constexpr Word kRough = "0.0e+00";

bool starts_like(Word word, Word shape) {
  return word.size() >= shape.size() &&
         std::ranges::equal(word.substr(0, shape.size()), shape, [](char letter, char wanted) {
           if (wanted == '0') return letter >= '0' && letter <= '9';
           return letter == wanted || (wanted == '+' && letter == '-');
         });
}

bool is_missing(Word word) {
  return word == "n/a" || word == "nan" || word == "-nan" || word == "inf" || word == "-nan(ind)";
}

bool is_ratio(Word word) {
  return word.size() >= 3 && word[word.size() - 2] == '.' && amount_in(word);
}

// The time follows a name, the count and the count's ratio. Returns its place, or zero.
std::size_t find_time(Words words) {
  for (std::size_t place = 2; place < words.size(); ++place) {
    if ((starts_like(words[place], kTime) || is_missing(words[place])) &&
        is_ratio(words[place - 1]) && (amount_in(words[place - 2]) || words[place - 1].size() > 4))
      return place;
  }
  return 0;
}

// Nothing for nan and n/a.
std::optional<double> amount(Word word) {
  const auto value = amount_in(word);
  if (!value && !is_missing(word)) throw UnreadableRow(std::format("'{}' is not a number", word));
  return value;
}

double known_amount(Word word) {
  if (const auto value = amount(word)) return *value;
  throw UnreadableRow(std::format("a count is {}", word));
}

// Up to 3.18 a count ratio of 10 or more runs into the count. It has no leading zero and cannot
// exceed the count; where that leaves a choice, only PETSc's own spacing can settle it.
Word split_count(Word run, std::size_t start_column) {
  constexpr std::size_t kCountEndsAtColumn = 24;
  std::vector<std::size_t> cuts;
  for (std::size_t cut = 1; cut + 2 <= run.find('.'); ++cut) {
    if (run[cut] != '0' && amount_in(run.substr(cut)) <= amount_in(run.substr(0, cut)))
      cuts.push_back(cut);
  }
  if (cuts.size() > 1 && std::ranges::contains(cuts, kCountEndsAtColumn - start_column))
    cuts = {kCountEndsAtColumn - start_column};
  if (cuts.size() != 1)
    throw UnreadableRow(std::format("the count and its ratio run together as {}", run));
  return run.substr(0, cuts.front());
}

// Takes the figures of a row from the left. One can run into the next, up to 3.18.
class Columns {
 public:
  explicit Columns(Words words) : words_(std::from_range, words | std::views::reverse) {}

  std::size_t left() const { return words_.size(); }

  Word take() {
    if (words_.empty()) throw UnreadableRow("the row is cut off");
    const Word word = words_.back();
    words_.pop_back();
    return word;
  }

  // Every exponent has two digits, so a figure of this shape has a known end.
  std::optional<double> take_like(Word shape) {
    const Word word = take();
    if (is_missing(word)) return std::nullopt;
    if (!starts_like(word, shape)) throw UnreadableRow("the row is cut off or damaged");
    if (word.size() > shape.size()) words_.push_back(word.substr(shape.size()));
    return amount(word.substr(0, shape.size()));
  }

  bool skips(Word word) {
    if (words_.empty() || words_.back() != word) return false;
    words_.pop_back();
    return true;
  }

  // A percentage of three digits runs into the one before.
  std::vector<std::optional<double>> take_percentages(std::size_t count, std::size_t or_count) {
    std::vector<std::optional<double>> percentages;
    while (percentages.size() < count && !(percentages.size() == or_count && skips("Multiple"))) {
      const Word run = take();
      if (!amount(run)) {
        percentages.emplace_back();
        continue;
      }
      for (std::size_t start = 0, width = (run.size() - 1) % 3 + 1; start < run.size();
           start += std::exchange(width, 3)) {
        if (run.find_first_not_of("0123456789") != Word::npos || (width == 3 && run[start] == '0'))
          throw UnreadableRow(std::format("the percentages run together as {}", run));
        percentages.emplace_back(known_amount(run.substr(start, width)));
      }
    }
    if (percentages.size() > count) throw UnreadableRow("the percentages run together");
    return percentages;
  }

 private:
  std::vector<Word> words_;
};

// After the total rate: four memory columns, six GPU columns and two of energy, each set optional.
void read_gpu_columns(Columns& columns, bool expected, LoggedRow& row) {
  const std::size_t count = columns.left();
  if ((count == 0 || count == 4) && !expected) return;
  if (count != 6 && count != 8 && count != 10 && count != 12)
    throw UnreadableRow("columns are missing or left over");
  for (int memory = 0; count >= 10 && memory < 4; ++memory) columns.take();
  row.gpu_mflops = amount(columns.take());
  row.copies_to_gpu = known_amount(columns.take());
  row.megabytes_to_gpu = columns.take_like(kFlops).value_or(0);
  row.copies_from_gpu = known_amount(columns.take());
  row.megabytes_from_gpu = columns.take_like(kFlops).value_or(0);
  row.gpu_flop_percent = amount(columns.take());
}

// In a mail a row may follow a few words of prose.
std::string name_in(Words words) {
  const bool follows_prose = words.size() > 2 || words.front().ends_with(':');
  if (follows_prose && role_of(words.back()) != Role::unknown) return std::string(words.back());
  return words | std::views::join_with(' ') | std::ranges::to<std::string>();
}

}  // namespace

bool looks_like_row(std::string_view line) {
  if (!line.contains("e+0") && !line.contains("e-0") && !line.contains("n/a") &&
      !line.contains("nan"))
    return false;
  const auto words = words_in(line);
  const auto rough = [](Word word) {
    return word.size() == kRough.size() && starts_like(word, kRough);
  };
  // Messages, their length and reductions, and then a percentage.
  for (std::size_t place = 0; place + 3 < words.size(); ++place) {
    if (std::ranges::all_of(Words(words).subspan(place, 3), rough) &&
        words[place + 3].find_first_not_of("0123456789") == Word::npos)
      return true;
  }
  const std::size_t time = find_time(words);
  if (time == 0 || line.contains('%')) return false;
  const Words rest = Words(words).subspan(time + 1);
  if (rest.empty()) return words[time].size() > kTime.size();
  return starts_like(rest[0], kFlops) || ((is_ratio(rest[0]) || is_missing(rest[0])) &&
                                          (rest.size() == 1 || starts_like(rest[1], kFlops)));
}

bool looks_like_rest_of_row(std::string_view line) {
  return !line.empty() && std::ranges::all_of(words_in(line), [](Word word) {
    const bool is_figure =
        starts_like(word, "0") && word.find_first_not_of("0123456789.e+-") == Word::npos;
    return is_figure || is_missing(word) || word == "Multiple" || word == "stages";
  });
}

LogEvent read_row(std::string_view line, bool expects_gpu_columns) {
  auto words = words_in(line);
  // A remark may follow, such as "<-- this one".
  while (!words.empty() && !looks_like_rest_of_row(words.back())) words.pop_back();
  const std::size_t time = find_time(words);
  if (time == 0) throw UnreadableRow("the row is cut off or damaged");
  // A name may end in a number, but a count's ratio is under 10 unless it has run into the count.
  const bool run_together =
      time == 2 || !amount_in(words[time - 2]) ||
      (words[time - 1].size() > 4 && amount_in(words[time - 1]) > amount_in(words[time - 2]));
  const Word count = run_together
                         ? split_count(words[time - 1], words[time - 1].data() - line.data())
                         : words[time - 2];
  if (count.size() > 15 || count.find_first_not_of("0123456789") != Word::npos)
    throw UnreadableRow(std::format("'{}' is not a count", count));

  LogEvent event;
  event.name = name_in(Words(words).first(time - (run_together ? 1 : 2)));
  if (amount_in(event.name)) throw UnreadableRow("the row has no name");
  event.count = std::llround(known_amount(count));
  LoggedRow& row = event.row;
  Columns columns(Words(words).subspan(time));
  row.time_s = columns.take_like(kTime);
  const auto time_ratio = amount(columns.take());
  if (row.time_s) row.time_ratio = time_ratio.value_or(0);
  row.flops_on_busiest_rank = columns.take_like(kFlops).value_or(0);
  row.flop_ratio = known_amount(columns.take());
  for (double* figure : {&row.messages, &row.mean_message_bytes, &row.reductions})
    *figure = columns.take_like(kRough).value_or(0);
  const auto percentages = columns.take_percentages(10, 5);
  row.time_percent = percentages[0];
  if (!columns.skips("stages") && percentages.size() == 10) {
    row.stage_time_percent = percentages[5];
    row.stage_flop_percent = percentages[6];
  }
  event.total_mflops = amount(columns.take());
  read_gpu_columns(columns, expects_gpu_columns, row);
  return event;
}

}  // namespace twoclock
