// The ranks take the file's blocks in turn. In each round every rank parses one block, with all its
// threads, and sends the entries to their rows' owners; they arrive in the file's order.
// Meanwhile one thread reads the next block, and one stores the entries of the block before.

#include "matrices/files/matrix_market.hpp"

#include <format>
#include <limits>
#include <ranges>

#include "matrices/files/matrix_market_lines.hpp"
#include "matrices/redistribute.hpp"
#include "matrices/sort_rows.hpp"
#include "matrices/threads.hpp"
#include "parallel/errors.hpp"

namespace twoclock {
namespace {

constexpr std::int64_t kPartBytes = 1 << 17;
// Enough that the threads with other jobs end at about the same time as the rest.
constexpr std::int64_t kPartsPerThread = 8;

class BodyReader {
 public:
  BodyReader(Bytes& bytes, const MatrixMarketHeader& header, const Loading& loading)
      : bytes_(bytes),
        header_(header),
        ranks_(loading.ranks),
        progress_(loading.progress),
        code_(header.columns),
        rows_(Layout::even(header.rows, ranks_.size(), ranks_.rank())),
        parts_(kPartsPerThread * ranks_.max(thread_count())),
        block_bytes_(kPartBytes * std::ssize(parts_)),
        lines_before_(header.size_line) {}

  HostMatrix read() {
    ranks_.agree([&] {
      assembler_.emplace(rows_, Layout::even(header_.columns, ranks_.size(), ranks_.rank()));
      read_block(ranks_.rank(), next_);
    });
    for (std::int64_t block = ranks_.rank();; block += ranks_.size()) {
      ranks_.agree([&] { take_round(block); });
      count_and_check();
      route();
      if (ranks_.any(current_.is_last)) break;
      progress_(static_cast<double>(entries_before_) /
                static_cast<double>(std::max<std::int64_t>(header_.entries, 1)));
    }
    if (entries_before_ < header_.entries) {
      fail(lines_before_, std::format("the file ends after {} of {} entries: it is truncated",
                                      entries_before_, header_.entries));
    }
    HostMatrix matrix;
    bool has_duplicates = false;
    ranks_.agree([&] {
      store_arrived();
      matrix = assembler_->finish();
      has_duplicates = sort_rows(matrix.local);
    });
    if (ranks_.any(has_duplicates) && ranks_.any(above_diagonal_) && ranks_.any(below_diagonal_)) {
      fail(1,
           "the banner says that one triangle is listed, but both are; if the whole matrix is "
           "listed, it should say general");
    }
    return matrix;
  }

 private:
  struct Part {
    std::string_view text;
    ParsedLines parsed;
  };

  // Holds the lines that start in it. Its text begins one byte early, and runs on into the next
  // block.
  struct Block {
    HostArray<char> buffer;
    std::string_view text;
    bool is_last = false;
    bool has_overlong_line = false;
  };

  [[noreturn]] void fail(std::int64_t line, const std::string& cause) const {
    throw InputError(std::format("{}:{}: {}", bytes_.name(), line, cause));
  }

  void take_round(std::int64_t block) {
    std::swap(current_, next_);
    in_turns(2 + std::ssize(parts_), [&](std::int64_t job) {
      if (job == 0) {
        read_block(block + ranks_.size(), next_);
      } else if (job == 1) {
        store_arrived();
      } else {
        parse_part(job - 2);
      }
    });
    if (ParsedLines& last = parts_.back().parsed;
        current_.has_overlong_line && last.error.empty()) {
      last.error = "this line is too long";
      ++last.lines;
    }
  }

  void read_block(std::int64_t number, Block& block) const {
    const std::int64_t wanted = block_bytes_ + kLongestLine;
    HostArray<char>& buffer = block.buffer;
    buffer.resize(wanted + 1);
    const std::int64_t got =
        bytes_.read(header_.body + number * block_bytes_ - 1, buffer.data(), wanted);
    const bool adds_newline = got < wanted && (got == 0 || buffer[got - 1] != '\n');
    buffer[got] = '\n';
    const std::string_view text(buffer.data(), got + (adds_newline ? 1 : 0));
    block.text = text.substr(0, text.rfind('\n') + 1);
    block.is_last = got <= block_bytes_;
    block.has_overlong_line = got == wanted && std::ssize(block.text) <= block_bytes_;
  }

  void parse_part(std::int64_t index) {
    const std::string_view text = current_.text;
    const auto start_of = [&](std::int64_t part) {
      const std::size_t newline = text.find('\n', part * kPartBytes);
      return newline == std::string_view::npos ? text.size() : newline + 1;
    };
    Part& part = parts_[index];
    const std::size_t first = start_of(index);
    part.text = text.substr(first, start_of(index + 1) - first);
    parse_lines(part.text, header_, std::numeric_limits<std::int64_t>::max(), part.parsed);
  }

  void store_arrived() {
    for (const HostArray<Entry>& entries : arrived_) assembler_->add(entries);
  }

  // Only now is it known which lines and entries this block holds.
  void count_and_check() {
    std::int64_t own_lines = 0;
    std::int64_t own_entries = 0;
    for (const Part& part : parts_) {
      own_lines += part.parsed.lines;
      own_entries += std::ssize(part.parsed.entries);
    }
    std::int64_t line = advance(lines_before_, own_lines);
    std::int64_t entry = advance(entries_before_, own_entries);
    ranks_.agree([&] {
      for (auto& [lines, parsed] : parts_) {
        if (entry + std::ssize(parsed.entries) > header_.entries)
          parse_lines(lines, header_, std::max<std::int64_t>(header_.entries - entry, 0), parsed);
        line += parsed.lines;
        if (!parsed.error.empty()) fail(line, parsed.error);
        if (header_.dense) place_in_array(entry, parsed.entries);
        entry += std::ssize(parsed.entries);
        if (header_.mirror_sign != 0) add_mirror_images(parsed.entries);
      }
    });
  }

  // Adds all ranks' counts to the total, and returns what lies before this rank's.
  std::int64_t advance(std::int64_t& total, std::int64_t own) const {
    const auto starts = starts_of(ranks_.gather(own));
    const std::int64_t before = total + starts[ranks_.rank()];
    total += starts.back();
    return before;
  }

  // Arrays go column by column; a symmetric one starts each at the diagonal, a skew one below it.
  void place_in_array(std::int64_t number, HostArray<Entry>& entries) {
    const auto first_row = [&] {
      return header_.mirror_sign == 0 ? 0 : array_column_ + (header_.mirror_sign < 0 ? 1 : 0);
    };
    for (Entry& entry : entries) {
      while (number - column_start_ >= header_.rows - first_row()) {
        column_start_ += header_.rows - first_row();
        ++array_column_;
      }
      entry.position = code_.of(first_row() + number++ - column_start_, array_column_);
    }
  }

  // Each image follows its entry, which leaves the rows of a sorted file sorted.
  void add_mirror_images(HostArray<Entry>& entries) {
    scratch_.clear();
    for (const Entry& entry : entries) {
      const std::int64_t row = code_.row(entry.position);
      const std::int64_t column = code_.column(entry.position);
      scratch_.push_back(entry);
      if (row == column) continue;
      scratch_.push_back({code_.of(column, row), header_.mirror_sign * entry.value});
      (row < column ? above_diagonal_ : below_diagonal_) = true;
    }
    std::swap(entries, scratch_);
  }

  void route() {
    if (ranks_.size() == 1) {
      arrived_.resize(parts_.size());
      for (auto&& [part, entries] : std::views::zip(parts_, arrived_))
        std::swap(part.parsed.entries, entries);
      return;
    }
    scratch_.clear();
    for (const Part& part : parts_) scratch_.append_range(part.parsed.entries);
    arrived_.resize(1);
    arrived_[0] = redistribute(
        scratch_, [&](const Entry& entry) { return rows_.owner(code_.row(entry.position)); },
        ranks_);
  }

  Bytes& bytes_;
  const MatrixMarketHeader& header_;
  const Communicator& ranks_;
  const Progress& progress_;
  PositionCode code_;
  Layout rows_;
  std::vector<Part> parts_;
  std::int64_t block_bytes_;
  std::int64_t lines_before_;
  std::int64_t entries_before_ = 0;
  Block current_;
  Block next_;
  // This rank's entries from the last round, not yet stored.
  std::vector<HostArray<Entry>> arrived_;
  std::optional<Assembler> assembler_;
  HostArray<Entry> scratch_;
  bool above_diagonal_ = false;
  bool below_diagonal_ = false;
  std::int64_t array_column_ = 0;
  std::int64_t column_start_ = 0;
};

}  // namespace

MatrixSource open_matrix_market(const std::shared_ptr<Bytes>& bytes) {
  const MatrixMarketHeader header = read_header(*bytes);
  MatrixSource source;
  source.shape = {static_cast<double>(header.rows), static_cast<double>(header.columns),
                  static_cast<double>(header.entries) * (header.mirror_sign != 0 ? 2 : 1)};
  source.read = [=](const Loading& loading) { return BodyReader(*bytes, header, loading).read(); };
  return source;
}

}  // namespace twoclock
