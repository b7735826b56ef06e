#include "matrices/files/rutherford_boeing.hpp"

#include <cmath>
#include <regex>

#include "common/lower_case.hpp"
#include "matrices/files/assemble.hpp"
#include "matrices/files/line_reader.hpp"
#include "matrices/files/text_cursor.hpp"

namespace twoclock {
namespace {

// Such as (1P,4D20.12).
struct FortranFormat {
  int per_line = 1;
  std::size_t width = 0;
  int decimals = 0;
  // Divides a number that has no exponent by this power of ten.
  int scale = 0;
};

struct Header {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t entries = 0;
  bool is_pattern = false;
  int mirror_sign = 0;
  bool has_right_sides = false;
  // Of the columns' starts, the rows and the values.
  std::vector<FortranFormat> formats;
};

std::vector<FortranFormat> formats_in(const std::string& line) {
  static const std::regex kFormat(
      R"(\((?:(-?\d{1,2})p,?)?(\d{0,3})(?:i|e|d|f|g|es)(\d{1,3})(?:\.(\d{1,3}))?(?:e\d)?\))");
  std::string packed = line;
  std::erase_if(packed, is_blank);
  std::vector<FortranFormat> formats;
  std::smatch parts;
  for (; std::regex_search(packed, parts, kFormat, std::regex_constants::match_continuous);
       packed = parts.suffix()) {
    const auto number = [&](int part) {
      return parts[part].length() > 0 ? std::stoi(parts[part]) : 0;
    };
    formats.push_back(
        {std::max(number(2), 1), static_cast<std::size_t>(number(3)), number(4), number(1)});
  }
  return formats;
}

Header read_header(LineReader& reader) {
  const auto next_line = [&] {
    const auto line = reader.line();
    if (!line) throw BadLine("the file ends inside its header: it is truncated");
    return lower_case(std::string(line->substr(0, 200))) + "\n";
  };
  Header header;
  next_line();
  const std::string line_counts = next_line();
  Cursor counts(line_counts);
  for (int section = 0; section < 4; ++section) counts.number<std::int64_t>();
  header.has_right_sides = counts.has_word() && counts.number<std::int64_t>() > 0;

  const std::string kind = next_line();
  if (kind[0] == 'c') throw BadLine("complex values are not supported");
  if (kind[2] == 'e')
    throw BadLine("this holds the matrices of finite elements, which have not been assembled");
  header.is_pattern = kind[0] == 'p' || kind[0] == 'q';
  if (kind[1] == 's' || kind[1] == 'h' || kind[1] == 'z')
    header.mirror_sign = kind[1] == 'z' ? -1 : 1;
  Cursor sizes(std::string_view(kind).substr(3));
  for (std::int64_t* size : {&header.rows, &header.columns, &header.entries})
    *size = sizes.number<std::int64_t>();
  if (header.mirror_sign != 0 && header.rows != header.columns)
    throw BadLine("a symmetric matrix must be square");

  header.formats = formats_in(next_line());
  if (header.formats.size() < (header.is_pattern ? 2U : 3U))
    throw BadLine("expected plain Fortran formats, such as (10I8) (10I8) (1P,4E20.12)");
  if (header.has_right_sides) next_line();
  return header;
}

// The numbers of one of the three arrays.
class Section {
 public:
  Section(LineReader& reader, const FortranFormat& format, std::int64_t count)
      : reader_(reader), format_(format), left_(count) {}

  void skip(std::int64_t count) {
    for (; count > 0; --count) next_field();
  }
  void skip_rest() { skip(left_); }

  std::int64_t whole() { return parsed<std::int64_t>(next_field()); }

  double real() {
    const std::string_view field = next_field();
    const auto value = parsed<double>(field);
    if (!std::isfinite(value))
      throw BadLine(std::isnan(value) ? "a value is nan" : "a value is inf");
    if (format_.decimals > 0 && value != 0 && !field.contains('.'))
      throw BadLine("a value has no decimal point, so Fortran and C would read different numbers");
    const bool is_scaled =
        format_.scale != 0 && field.find_first_of("eEdD+-", 1) == std::string_view::npos;
    return is_scaled ? value / std::pow(10.0, format_.scale) : value;
  }

 private:
  template <class Number>
  static Number parsed(std::string_view field) {
    Number value{};
    const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), value);
    if (error == std::errc() && end == field.data() + field.size()) return value;
    // Old compilers wrote 1.0E 01.
    std::string line = std::string(field) + "\n";
    if (const auto letter = line.find_first_of("eEdD");
        letter != std::string::npos && line[letter + 1] == ' ')
      line[letter + 1] = '+';
    Cursor cursor(line);
    value = cursor.number<Number>();
    cursor.finish_line();
    return value;
  }

  // Fields may touch. Some programs write them narrower than they say, but then with blanks
  // between.
  std::string_view next_field() {
    if (left_in_line_ == 0) start_line();
    --left_;
    --left_in_line_;
    const std::size_t first = line_.find_first_not_of(" \t");
    const std::size_t end =
        fills_columns_ ? format_.width : std::min(line_.find_first_of(" \t", first), line_.size());
    if (first >= end) throw BadLine("too few numbers on this line");
    const std::string_view field = line_.substr(first, end - first);
    line_.remove_prefix(end);
    if (left_in_line_ == 0 && !line_.empty()) throw BadLine("too many numbers on this line");
    return field;
  }

  void start_line() {
    const auto line = reader_.line();
    line_ = line.value_or("");
    left_in_line_ = std::min<std::int64_t>(format_.per_line, left_);
    fills_columns_ = line_.size() == left_in_line_ * format_.width;
    if (!line || (reader_.ended_inside_line() && !fills_columns_))
      throw BadLine("the file ends inside its numbers: it is truncated");
  }

  LineReader& reader_;
  FortranFormat format_;
  std::int64_t left_;
  std::string_view line_;
  std::int64_t left_in_line_ = 0;
  bool fills_columns_ = false;
};

// Each rank parses an equal share of the entries, and passes over the rest.
class BodyReader {
 public:
  BodyReader(Bytes& bytes, const Loading& loading)
      : reader_(bytes),
        header_(read_header(reader_)),
        code_(header_.columns),
        share_(Layout::even(header_.entries, loading.ranks.size(), loading.ranks.rank())),
        progress_(loading.progress) {}

  bool next(HostArray<Entry>& batch) try {
    if (!has_positions_) read_positions();
    for (const auto end = std::min(done_ + kBatchEntries, share_.size()); done_ < end; ++done_) {
      const Entry& entry = batch.emplace_back(positions_[done_], values_ ? values_->real() : 1);
      if (header_.mirror_sign < 0 && entry.value != 0 &&
          code_.row(entry.position) == code_.column(entry.position))
        throw BadLine("a skew-symmetric matrix has a zero diagonal");
    }
    if (header_.mirror_sign != 0) append_mirror_images(batch, code_, header_.mirror_sign);
    progress_(static_cast<double>(done_) / static_cast<double>(share_.size() + 1));
    if (done_ == share_.size()) require_end();
    return done_ < share_.size();
  } catch (const BadLine& cause) {
    reader_.fail(cause.what());
  }

  // Of a symmetric matrix, which must list one of them only.
  bool has_upper = false;
  bool has_lower = false;

 private:
  void read_positions() {
    Section starts(reader_, header_.formats[0], header_.columns + 1);
    std::vector<std::int64_t> columns_ends;
    std::int64_t column = 0;
    for (std::int64_t number = 0, last = 0; number <= header_.columns; ++number) {
      const std::int64_t start = starts.whole() - 1;
      if (start < last || (number == 0 && start != 0) ||
          (number == header_.columns && start != header_.entries))
        throw BadLine("the columns' starts must rise from 1 to one past the count of entries");
      if (start <= share_.first()) {
        column = number;
      } else if (last < share_.end()) {
        columns_ends.push_back(start);
      }
      last = start;
    }

    Section rows(reader_, header_.formats[1], header_.entries);
    rows.skip(share_.first());
    auto column_end = columns_ends.begin();
    for (auto entry = share_.first(); entry < share_.end(); ++entry) {
      for (; *column_end <= entry; ++column_end) ++column;
      const std::int64_t row = rows.whole() - 1;
      if (row < 0 || row >= header_.rows)
        throw BadLine(std::format("row {} is out of the range 1 to {}", row + 1, header_.rows));
      if (header_.mirror_sign != 0 && row != column) (row < column ? has_upper : has_lower) = true;
      positions_.push_back(code_.of(row, column));
    }
    rows.skip_rest();
    has_positions_ = true;
    if (!header_.is_pattern)
      values_.emplace(reader_, header_.formats[2], header_.entries).skip(share_.first());
  }

  void require_end() {
    if (header_.has_right_sides || share_.end() < header_.entries) return;
    while (const auto line = reader_.line()) {
      if (!line->empty()) throw BadLine("more numbers than the header promises");
    }
  }

  LineReader reader_;
  Header header_;
  PositionCode code_;
  Layout share_;
  const Progress& progress_;
  HostArray<std::uint64_t> positions_;
  bool has_positions_ = false;
  std::optional<Section> values_;
  std::int64_t done_ = 0;
};

}  // namespace

bool is_rutherford_boeing(Bytes& bytes) {
  static const std::regex kStart(R"([^\n]*\n[ \t\d]+\r?\n[rcipq][suhzr][ae][ \t]+\d)");
  return std::regex_search(lower_case(bytes.text_at(0, 400)), kStart,
                           std::regex_constants::match_continuous);
}

MatrixSource open_rutherford_boeing(const std::shared_ptr<Bytes>& bytes) {
  LineReader reader(*bytes);
  Header header;
  try {
    header = read_header(reader);
  } catch (const BadLine& cause) {
    reader.fail(cause.what());
  }
  require_possible_shape(bytes->name(), header.rows, header.columns, header.entries);
  if (header.entries + header.columns > bytes->size().value_or(INT64_MAX))
    reader.fail("the header promises more numbers than the file can hold: it is truncated");
  MatrixSource source;
  source.shape = {static_cast<double>(header.rows), static_cast<double>(header.columns),
                  static_cast<double>(header.entries) * (header.mirror_sign != 0 ? 2 : 1)};
  source.read = [bytes, shape = source.shape](const Loading& loading) {
    BodyReader body(*bytes, loading);
    HostMatrix matrix =
        assemble_from(shape, loading.ranks, [&](auto& batch) { return body.next(batch); });
    if (loading.ranks.any(body.has_upper) && loading.ranks.any(body.has_lower))
      throw InputError(bytes->name() +
                       ": the header says that one triangle is listed, but both are");
    return matrix;
  };
  return source;
}

}  // namespace twoclock
