#include "matrices/files/hypre_ij.hpp"

#include <filesystem>
#include <regex>

#include "matrices/files/line_reader.hpp"
#include "matrices/files/matrix_market_lines.hpp"

namespace twoclock {
namespace {

std::string part_path(const std::string& prefix, int number) {
  return std::format("{}.{:05}", prefix, number);
}

bool is_file(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

struct Ranges {
  std::int64_t first_row;
  std::int64_t last_row;
  std::int64_t first_column;
  std::int64_t last_column;
};

std::optional<Ranges> ranges_of(Bytes& bytes) {
  static const std::regex kLine(
      R"((?:\xEF\xBB\xBF)?[ \t]*(-?\d{1,15})[ \t]+(-?\d{1,15})[ \t]+(-?\d{1,15})[ \t]+(-?\d{1,15})[ \t\r]*\n)");
  const std::string start = bytes.text_at(0, 200);
  std::smatch parts;
  if (!std::regex_search(start, parts, kLine, std::regex_constants::match_continuous))
    return std::nullopt;
  return Ranges{std::stoll(parts[1]), std::stoll(parts[2]), std::stoll(parts[3]),
                std::stoll(parts[4])};
}

// The ranks take the files in turn.
class PartReader {
 public:
  PartReader(std::string prefix, int parts, const MatrixMarketHeader& header,
             const Loading& loading)
      : prefix_(std::move(prefix)),
        parts_(parts),
        header_(header),
        loading_(loading),
        part_(loading.ranks.rank()) {}

  bool next(HostArray<Entry>& batch) {
    if (part_ >= parts_) return false;
    if (!reader_) {
      bytes_ = open_bytes(part_path(prefix_, part_));
      reader_.emplace(*bytes_).line();
    }
    const std::string_view lines = reader_->lines();
    ParsedLines parsed{std::move(batch), 0, {}};
    parse_lines(lines, header_, INT64_MAX, parsed);
    batch = std::move(parsed.entries);
    reader_->passed(lines.size(), parsed.lines);
    if (parsed.error.starts_with("column"))
      reader_->fail(std::format("{}. Is {} missing?", parsed.error, part_path(prefix_, parts_)));
    if (!parsed.error.empty()) reader_->fail(parsed.error);
    if (!lines.empty() && reader_->ended_inside_line())
      reader_->fail("the file ends inside this line: it is truncated");
    if (lines.empty()) {
      reader_.reset();
      part_ += loading_.ranks.size();
      loading_.progress(std::min(1.0, static_cast<double>(part_) / parts_));
    }
    return true;
  }

 private:
  std::string prefix_;
  int parts_;
  const MatrixMarketHeader& header_;
  const Loading& loading_;
  int part_;
  std::unique_ptr<Bytes> bytes_;
  std::optional<LineReader> reader_;
};

}  // namespace

std::optional<std::string> hypre_prefix_of(const std::string& argument) {
  static const std::regex kPart(R"((.*)\.\d{5})");
  if (!is_file(argument))
    return is_file(part_path(argument, 0)) ? std::optional(argument) : std::nullopt;
  std::smatch name;
  if (!std::regex_match(argument, name, kPart) || !ranges_of(*open_bytes(argument)))
    return std::nullopt;
  return name[1];
}

MatrixSource open_hypre_ij(const std::string& prefix) {
  // Two indices and fifteen digits.
  constexpr double kUsualLineBytes = 30;
  MatrixMarketHeader header;
  MatrixSource source;
  int parts = 0;
  for (; parts == 0 || is_file(part_path(prefix, parts)); ++parts) {
    const auto bytes = open_bytes(part_path(prefix, parts));
    const auto ranges = ranges_of(*bytes);
    if (!ranges)
      throw InputError(bytes->name() +
                       ":1: expected the first and last row and column of a hypre IJ matrix");
    if (parts == 0) {
      header.first_row = ranges->first_row;
      header.first_column = ranges->first_column;
    }
    if (ranges->last_row >= ranges->first_row) {
      if (ranges->first_row != header.first_row + header.rows)
        throw InputError(
            bytes->name() +
            ":1: its rows do not follow those of the file before, so it is from another matrix");
      header.rows = ranges->last_row + 1 - header.first_row;
    }
    header.columns = std::max(header.columns, ranges->last_column + 1 - header.first_column);
    source.shape.nonzeros += static_cast<double>(bytes->size().value_or(0)) / kUsualLineBytes;
  }
  if (is_file(part_path(prefix, parts + 1)))
    throw InputError(part_path(prefix, parts) + " is missing");
  require_possible_shape(prefix, header.rows, header.columns, 0);
  source.shape.rows = static_cast<double>(header.rows);
  source.shape.columns = static_cast<double>(header.columns);
  source.read = [=, shape = source.shape](const Loading& loading) {
    PartReader reader(prefix, parts, header, loading);
    return assemble_from(shape, loading.ranks, [&](auto& batch) { return reader.next(batch); });
  };
  return source;
}

}  // namespace twoclock
