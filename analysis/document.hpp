#pragma once

// Tables and notes that can be written as text, Markdown, CSV or JSON.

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
  return value ? std::optional(scale * *value) : std::nullopt;
}

struct Column {
  // In CSV and JSON.
  std::string key;
  // In text and Markdown, which leave out a column without one.
  std::string title;
};

struct Table {
  std::string key;
  std::string title;
  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows = {};
};

struct Document {
  // CSV holds only the first.
  std::vector<Table> tables;
  std::vector<std::string> notes;
  std::vector<Finding> findings;
};

// `format` is "text", "markdown", "csv" or "json".
void write_document(std::ostream& out, const Document& document, const std::string& format);

void print_findings(std::ostream& out, const std::vector<Finding>& findings);

}  // namespace twoclock
