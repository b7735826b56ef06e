#include "analysis/output/document.hpp"

#include <cmath>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <ranges>
#include <set>
#include <utility>

#include "analysis/output/text_table.hpp"

namespace twoclock {
namespace {

using Json = nlohmann::ordered_json;

std::string shown(const Field& field) {
  if (const auto* words = std::get_if<std::string>(&field.value)) return *words;
  if (const auto* count = std::get_if<std::int64_t>(&field.value)) return std::to_string(*count);
  const auto& amount = std::get<std::optional<double>>(field.value);
  if (!amount) return "-";
  return field.key.ends_with("percent") ? std::format("{:.0f}", std::round(*amount))
                                        : figure(*amount);
}

Json as_json(const Cell& value) {
  if (const auto* words = std::get_if<std::string>(&value)) return *words;
  if (const auto* count = std::get_if<std::int64_t>(&value)) return *count;
  const auto& amount = std::get<std::optional<double>>(value);
  return amount && std::isfinite(*amount) ? Json(*amount) : Json(nullptr);
}

auto keyed(const Row& row) {
  return row | std::views::filter([](const Field& field) { return !field.key.empty(); });
}

std::vector<TextColumn> titled_columns(const Table& table) {
  std::vector<TextColumn> columns;
  if (table.rows.empty()) return columns;
  for (const auto& [index, field] : std::views::enumerate(table.rows.front())) {
    if (field.title.empty()) continue;
    TextColumn& column =
        columns.emplace_back(field.title, std::holds_alternative<std::string>(field.value));
    for (const Row& row : table.rows) column.cells.push_back(shown(row[index]));
  }
  return columns;
}

std::string markdown_text(const std::string& words) {
  std::string escaped;
  for (const char letter : printable(words)) {
    if (std::string_view("\\`*_[]<>|&~").contains(letter)) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

void print_markdown_table(std::ostream& out, const std::vector<TextColumn>& columns) {
  const auto print_row = [&](const auto& words_in) {
    for (const TextColumn& column : columns)
      std::print(out, "| {} ", markdown_text(words_in(column)));
    out << "|\n";
  };
  print_row([](const TextColumn& column) { return column.title; });
  print_row([](const TextColumn& column) { return column.is_text ? "---" : "--:"; });
  for (std::size_t row = 0; row < columns.front().cells.size(); ++row)
    print_row([=](const TextColumn& column) { return column.cells[row]; });
  out << '\n';
}

void write_for_people(std::ostream& out, const Document& document, bool as_markdown,
                      Length length) {
  constexpr std::ptrdiff_t kFindingsInBrief = 4;
  const auto paragraph = [&](const std::string& words) {
    as_markdown ? std::println(out, "{}\n", markdown_text(words)) : print_wrapped(out, words);
  };
  bool has_begun = !document.summary.empty();
  const auto new_section = [&] {
    if (std::exchange(has_begun, true) && !as_markdown) out << '\n';
  };

  std::ranges::for_each(document.summary, paragraph);
  for (const Table& table : document.tables) {
    const auto columns = titled_columns(table);
    if (columns.empty() || (table.is_detail && length == Length::brief)) continue;
    new_section();
    paragraph(table.title);
    as_markdown ? print_markdown_table(out, columns) : print_table(out, columns);
    std::ranges::for_each(table.footnotes, paragraph);
  }
  if (!document.notes.empty()) new_section();
  std::ranges::for_each(document.notes, paragraph);

  if (document.findings.empty()) return;
  new_section();
  paragraph(document.states_savings ? "Findings, by the most that each could save"
                                    : "Findings, by the time at stake");
  const auto count = length == Length::brief ? kFindingsInBrief : std::ssize(document.findings);
  for (const Finding& finding : document.findings | std::views::take(count)) {
    const bool has_saving = document.states_savings && finding.at_stake_s > 0;
    paragraph("- " + (has_saving ? std::format("Up to {} s: ", figure(*finding.at_stake_s)) : "") +
              finding_line(finding));
  }
  std::vector<std::string> others;
  for (const Finding& finding : document.findings | std::views::drop(count))
    others.push_back(finding.id);
  if (!others.empty()) paragraph("--verbose also shows: " + listed_once(others));
}

void write_csv_field(std::ostream& out, const Cell& value) {
  const auto* words = std::get_if<std::string>(&value);
  if (words == nullptr) {
    if (const Json amount = as_json(value); !amount.is_null()) out << amount;
    return;
  }
  // A spreadsheet would run such a text as a formula.
  const bool is_formula = words->find_first_of("=+-@\t\r") == 0;
  out << std::quoted((is_formula ? "'" : "") + *words, '"', '"');
}

auto rows_with_key(const Document& document, const std::string& key) {
  return document.tables |
         std::views::filter([key](const Table& table) { return table.key == key; }) |
         std::views::transform(&Table::rows) | std::views::join;
}

void write_csv(std::ostream& out, const Document& document) {
  const char* separator = "";
  for (const Row& row : rows_with_key(document, document.main_table)) {
    if (*separator == '\0') {
      for (const Field& field : keyed(row)) out << std::exchange(separator, ",") << field.key;
    }
    separator = "\n";
    for (const Field& field : keyed(row))
      write_csv_field(out << std::exchange(separator, ","), field.value);
  }
  out << '\n';
}

void write_json(std::ostream& out, const Document& document) {
  const auto line = [](const Json& json) {
    return json.dump(-1, ' ', false, Json::error_handler_t::replace);
  };
  std::print(out, "{{\"summary\": {},\n ", line(document.summary));
  std::set<std::string> written;
  for (const Table& table : document.tables) {
    if (!written.insert(table.key).second) continue;
    out << line(table.key) << ": [";
    const char* separator = "\n  ";
    for (const Row& row : rows_with_key(document, table.key)) {
      Json fields;
      for (const Field& field : keyed(row)) fields[field.key] = as_json(field.value);
      out << std::exchange(separator, ",\n  ") << line(fields);
    }
    out << "],\n ";
  }
  Json findings = Json::array();
  for (const Finding& finding : document.findings)
    findings.push_back({{"id", finding.id},
                        {"text", finding.text},
                        {"event", finding.event ? Json(*finding.event) : Json()},
                        {"stage", finding.stage ? Json(*finding.stage) : Json()},
                        {"at_stake_s", as_json(finding.at_stake_s)},
                        {"saves_at_most_s", as_json(finding.at_stake_s)}});
  std::println(out, "\"notes\": {},\n \"findings\": {}}}", line(document.notes), line(findings));
}

}  // namespace

void write_document(std::ostream& out, const Document& document, const std::string& format,
                    Length length) {
  if (format == "csv") return write_csv(out, document);
  if (format == "json") return write_json(out, document);
  write_for_people(out, document, format == "markdown", length);
}

std::string finding_line(const Finding& finding) {
  return std::format("{} [{}]", finding.text, finding.id);
}

}  // namespace twoclock
