#include "matrices/matrix_market.hpp"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstring>
#include <fstream>
#include <regex>
#include <string_view>

#include "matrices/assemble.hpp"
#include "parallel/errors.hpp"

namespace twoclock {
namespace {

class MatrixMarketFile {
 public:
  explicit MatrixMarketFile(const std::string& path) : path_(path), file_(path) {
    if (!file_) throw InputError(text(path, ": ", std::strerror(errno)));
    read_banner();
    if (!next_line()) fail("the file ends before the size line");
    rows_ = number<std::int64_t>();
    columns_ = number<std::int64_t>();
    if (!dense_) entries_ = number<std::int64_t>();
    end_line();
    if (rows_ < 1 || columns_ < 1 || entries_ < 0) fail("the sizes must be positive");
    if (mirror_sign_ != 0 && rows_ != columns_) fail("a symmetric matrix must be square");
  }

  MatrixShape shape() const {
    const auto rows = static_cast<double>(rows_);
    const auto columns = static_cast<double>(columns_);
    const double listed = static_cast<double>(entries_) * (mirror_sign_ != 0 ? 2 : 1);
    return {rows, columns, dense_ ? rows * columns : listed};
  }

  HostMatrix read(int ranks, int rank) {
    const auto rows = Layout::even(rows_, ranks, rank);
    HostArray<Entry> kept;
    const auto keep = [&](std::int64_t i, std::int64_t j, double value) {
      if (rows.owns(i)) kept.push_back({i, j, value});
      if (mirror_sign_ != 0 && i != j && rows.owns(j)) kept.push_back({j, i, mirror_sign_ * value});
    };
    for (std::int64_t column = 0; dense_ && column < columns_; ++column) {
      const std::int64_t first = mirror_sign_ == 0 ? 0 : column + (mirror_sign_ < 0 ? 1 : 0);
      for (std::int64_t row = first; row < rows_; ++row) {
        if (!next_line()) fail("the file ends before the last entry");
        keep(row, column, value());
      }
    }
    for (std::int64_t entry = 0; entry < entries_; ++entry) {
      if (!next_line()) fail(text("the file ends after ", entry, " of ", entries_, " entries"));
      const std::int64_t row = index("row", rows_);
      const std::int64_t column = index("column", columns_);
      keep(row, column, value());
    }
    if (next_line()) fail("more entries than the size line promises");
    return assemble(rows, Layout::even(columns_, ranks, rank), std::move(kept));
  }

 private:
  static constexpr std::string_view kBlanks = " \t\r";

  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError(text(path_, ":", line_number_, ": ", cause));
  }

  void read_banner() {
    static const std::regex kBanner(
        R"((?:\xEF\xBB\xBF)?\s*%%?matrixmarket\s+matrix\s+(coordinate|array)\s+)"
        R"((real|double|integer|pattern|complex)\s+(general|symmetric|skew-symmetric|hermitian)\s*)");
    constexpr std::size_t kLongestBanner = 200;
    do {
      ++line_number_;
    } while (std::getline(file_, line_) && line_.find_first_not_of(kBlanks) == std::string::npos);
    line_.resize(std::min(line_.size(), kLongestBanner));
    for (char& letter : line_) letter = std::tolower(letter, std::locale::classic());
    std::smatch words;
    if (!std::regex_match(line_, words, kBanner)) {
      fail("not a Matrix Market file: expected '%%MatrixMarket matrix FORMAT FIELD SYMMETRY'");
    }
    if (words[2] == "complex") fail("complex values are not supported");
    dense_ = words[1] == "array";
    pattern_ = words[2] == "pattern";
    if (words[3] != "general") mirror_sign_ = words[3] == "skew-symmetric" ? -1 : 1;
  }

  bool next_line() {
    while (std::getline(file_, line_)) {
      ++line_number_;
      position_ = line_.find_first_not_of(kBlanks);
      if (position_ != std::string::npos && line_[position_] != '%') return true;
    }
    return false;
  }

  void end_line() const {
    if (position_ != std::string::npos) fail("too many numbers on this line");
  }

  template <class Number>
  Number number() {
    if (position_ == std::string::npos) fail("too few numbers on this line");
    const std::size_t end = std::min(line_.find_first_of(kBlanks, position_), line_.size());
    char* first = line_.data() + position_ + (line_[position_] == '+' ? 1 : 0);
    char* last = line_.data() + end;
    std::replace_if(
        first, last, [](char letter) { return letter == 'D' || letter == 'd'; }, 'e');
    Number result{};
    const auto parsed = std::from_chars(first, last, result);
    if (parsed.ec != std::errc() || parsed.ptr != last) fail("a number here cannot be read");
    position_ = line_.find_first_not_of(kBlanks, end);
    return result;
  }

  std::int64_t index(const char* what, std::int64_t count) {
    const auto one_based = number<std::int64_t>();
    if (one_based < 1 || one_based > count) {
      fail(text(what, " ", one_based, " is out of the range 1 to ", count));
    }
    return one_based - 1;
  }

  double value() {
    const double result = pattern_ ? 1 : number<double>();
    if (!std::isfinite(result)) fail(std::isnan(result) ? "a value is nan" : "a value is inf");
    end_line();
    return result;
  }

  std::string path_;
  std::ifstream file_;
  std::string line_;
  std::size_t position_ = 0;
  std::int64_t line_number_ = 0;
  bool dense_ = false;
  bool pattern_ = false;
  double mirror_sign_ = 0;
  std::int64_t rows_ = 0;
  std::int64_t columns_ = 0;
  std::int64_t entries_ = 0;
};

}  // namespace

MatrixShape matrix_market_shape(const std::string& path) { return MatrixMarketFile(path).shape(); }

HostMatrix read_matrix_market(const std::string& path, const Communicator& ranks) {
  HostMatrix matrix;
  ranks.agree([&] { matrix = MatrixMarketFile(path).read(ranks.size(), ranks.rank()); });
  return matrix;
}

}  // namespace twoclock
