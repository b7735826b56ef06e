#include "matrices/files/matrix_market_lines.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <format>
#include <iterator>
#include <regex>
#include <sstream>

#include "common/counts.hpp"
#include "common/lower_case.hpp"
#include "matrices/files/other_formats.hpp"
#include "matrices/files/text_cursor.hpp"
#include "parallel/errors.hpp"

namespace twoclock {
namespace {

// Kept out of line, or parse_lines would take in all of std::format and compile for minutes.
template <class... Values>
[[noreturn, gnu::noinline]] void refuse_line(std::format_string<Values...> cause,
                                             Values&&... values) {
  throw BadLine(std::format(cause, std::forward<Values>(values)...));
}

std::int64_t read_index(Cursor& cursor, const char* what, std::int64_t first, std::int64_t count) {
  const auto index = cursor.number<std::int64_t>();
  if (index < first || index >= first + count)
    refuse_line("{} {} is out of the range {} to {}", what, index, first, first + count - 1);
  return index - first;
}

class HeaderReader {
 public:
  explicit HeaderReader(Bytes& bytes) : bytes_(bytes) {}

  MatrixMarketHeader read() {
    try {
      const bool has_field = read_banner();
      read_sizes();
      if (!has_field) settle_field();
      return header_;
    } catch (const BadLine& cause) {
      throw InputError(std::format("{}:{}: {}", bytes_.name(), line_number_, cause.what()));
    }
  }

 private:
  // Ends in a newline; empty at the end of the file.
  std::string next_line() {
    std::string line = bytes_.text_at(offset_, 256);
    if (line.find('\n') == std::string::npos) line = bytes_.text_at(offset_, kLongestLine);
    if (line.empty()) return line;
    ++line_number_;
    const std::size_t end = line.find('\n');
    if (end == std::string::npos && std::ssize(line) == kLongestLine && line_number_ > 1)
      throw BadLine("this line is too long");
    line = line.substr(0, end) + "\n";
    offset_ += std::ssize(line);
    return line;
  }

  std::string next_data_line() {
    std::string line = next_line();
    while (!line.empty() && !Cursor(line).has_word()) line = next_line();
    return line;
  }

  std::string what_else(const std::string& start) const {
    if (const auto other = other_format_of(bytes_)) return *other;
    if (start.contains("matrixmarket")) {
      return "expected a line of its own with '%%MatrixMarket matrix coordinate|array "
             "real|integer|pattern general|symmetric|skew-symmetric'";
    }
    return "not a matrix in a known format: Matrix Market, PETSc binary, Rutherford-Boeing, "
           "SciPy's .npz or hypre's IJ";
  }

  bool read_banner() {
    static const std::regex kBanner(
        R"((?:\xEF\xBB\xBF)?\s*%%?\s*matrixmarket\s+matrix\s+(coordinate|array)\s+)"
        R"((?:(real|double|integer|pattern|complex)\s+)?(general|symmetric|skew-symmetric|hermitian)\s*)");
    constexpr std::size_t kLongestBanner = 400;
    std::string line = next_line();
    while (!line.empty() && line.find_first_not_of(" \t\r\n") == std::string::npos)
      line = next_line();
    line = lower_case(line.substr(0, kLongestBanner));
    std::smatch words;
    if (!std::regex_match(line, words, kBanner)) throw BadLine(what_else(line));
    if (words[2] == "complex") throw BadLine("complex values are not supported");
    header_.dense = words[1] == "array";
    header_.pattern = words[2] == "pattern";
    if (header_.dense && header_.pattern) throw BadLine("an array cannot be a pattern");
    if (words[3] != "general") header_.mirror_sign = words[3] == "skew-symmetric" ? -1 : 1;
    return words[2].matched;
  }

  void read_sizes() {
    const std::string line = next_data_line();
    if (line.empty()) throw BadLine("the file ends before the size line");
    Cursor cursor(line);
    const auto rows = header_.rows = cursor.number<std::int64_t>();
    const auto columns = header_.columns = cursor.number<std::int64_t>();
    const double listed =
        header_.dense ? listed_in_array() : static_cast<double>(cursor.number<std::int64_t>());
    cursor.finish_line();
    if (rows < 1 || columns < 1 || listed < 0) throw BadLine("the sizes must be positive");
    if (header_.mirror_sign != 0 && rows != columns)
      throw BadLine("a symmetric matrix must be square");
    if (!PositionCode(columns).fits(rows) ||
        std::max({listed, static_cast<double>(rows), static_cast<double>(columns)}) >
            kLargestCount) {
      throw BadLine("these sizes are more than any memory can hold");
    }
    header_.entries = std::llround(listed);
    header_.size_line = line_number_;
    header_.body = offset_;
    const int shortest_line = header_.dense ? 2 : 4;
    if (const auto size = bytes_.size();
        size && header_.entries > (*size + 1 - offset_) / shortest_line + 1) {
      throw BadLine(std::format(
          "the header promises {} entries, more than the file's {} bytes can hold: it is truncated",
          header_.entries, *size));
    }
  }

  double listed_in_array() const {
    const auto rows = static_cast<double>(header_.rows);
    return header_.mirror_sign == 0 ? rows * static_cast<double>(header_.columns)
                                    : rows * (rows + header_.mirror_sign) / 2;
  }

  // Lines that disagree with the first are refused as usual.
  void settle_field() {
    const std::string line = next_data_line();
    std::istringstream in(line.substr(0, line.find('%')));
    const auto values =
        std::distance(std::istream_iterator<std::string>(in), {}) - (header_.dense ? 0 : 2);
    if (values == 2) throw BadLine("the entries are complex, which is not supported");
    header_.pattern = values == 0 && !header_.dense;
  }

  Bytes& bytes_;
  MatrixMarketHeader header_;
  std::int64_t offset_ = 0;
  std::int64_t line_number_ = 0;
};

}  // namespace

MatrixMarketHeader read_header(Bytes& bytes) { return HeaderReader(bytes).read(); }

[[gnu::flatten]] void parse_lines(std::string_view lines, const MatrixMarketHeader& header,
                                  std::int64_t most_entries, ParsedLines& parsed) {
  const PositionCode code(header.columns);
  // Locals, since the threads' results lie side by side in memory.
  HostArray<Entry> entries = std::move(parsed.entries);
  entries.clear();
  std::int64_t line_count = 0;
  parsed.error.clear();
  try {
    for (Cursor cursor(lines); cursor.has_lines(); cursor.finish_line()) {
      ++line_count;
      if (!cursor.has_word()) continue;
      if (std::ssize(entries) == most_entries)
        refuse_line("more entries than the {} that the size line promises", header.entries);
      const std::int64_t row =
          header.dense ? 0 : read_index(cursor, "row", header.first_row, header.rows);
      const std::int64_t column =
          header.dense ? 0 : read_index(cursor, "column", header.first_column, header.columns);
      const double value = header.pattern ? 1 : cursor.number<double>();
      if (!std::isfinite(value))
        throw BadLine(std::isnan(value) ? "a value is nan" : "a value is inf");
      if (header.mirror_sign < 0 && !header.dense && row == column && value != 0)
        throw BadLine("a skew-symmetric matrix has a zero diagonal");
      entries.push_back({code.of(row, column), value});
    }
  } catch (const BadLine& cause) {
    parsed.error = cause.what();
  }
  parsed.entries = std::move(entries);
  parsed.lines = line_count;
}

}  // namespace twoclock
