#pragma once

// Every report is a Document, which can be written as text, Markdown, CSV or JSON.

#include <cstdint>
#include <optional>
#include <ostream>
#include <string>
#include <variant>
#include <vector>

#include "harness/record.hpp"

namespace twoclock {

using Cell = std::variant<std::string, std::int64_t, std::optional<double>>;

inline Cell number(std::optional<double> value, double scale = 1) {
  return value.transform([=](double known) { return scale * known; });
}
inline Cell microseconds(std::optional<double> time_s) { return number(time_s, 1e6); }
inline Cell percent(std::optional<double> share) { return number(share, 100); }
inline Cell whole(std::optional<std::int64_t> count) { return count ? Cell(*count) : number({}); }

struct Field {
  // In CSV and JSON, which leave out a field without one.
  std::string key;
  // In text and Markdown, which leave out a field without one. A newline starts a second line.
  std::string title;
  Cell value;
};

// All rows of a table have the same keys and titles.
using Row = std::vector<Field>;

inline Row joined(Row first, const Row& second) {
  first.append_range(second);
  return first;
}

struct Table {
  // In CSV and JSON, tables with one key are written as one.
  std::string key;
  std::string title;
  // Text and Markdown show it only on request.
  bool is_detail = false;
  std::vector<Row> rows = {};
  std::vector<std::string> footnotes = {};
};

struct Document {
  // The answer, in a few sentences.
  std::vector<std::string> summary;
  std::vector<Table> tables;
  // The key of the one that CSV holds.
  std::string main_table;
  std::vector<std::string> notes;
  std::vector<Finding> findings;
  // Whether each finding is printed with its time at stake, as a log's are.
  bool states_savings = false;
};

enum class Length { brief, whole };

// `format` is "text", "markdown", "csv" or "json". The last two are always whole.
void write_document(std::ostream& out, const Document& document, const std::string& format,
                    Length length = Length::whole);

// As people read it: the words and then the id.
std::string finding_line(const Finding& finding);

}  // namespace twoclock
