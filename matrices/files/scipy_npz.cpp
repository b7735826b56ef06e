#include "matrices/files/scipy_npz.hpp"

#include <cmath>
#include <cstring>
#include <format>
#include <fstream>
#include <regex>

#include "matrices/files/archive.hpp"
#include "matrices/files/assemble.hpp"
#include "matrices/files/bytes.hpp"
#include "parallel/errors.hpp"

namespace twoclock {
namespace {

// One .npy member.
class NumpyArray {
 public:
  NumpyArray(const std::string& path, const std::string& name)
      : bytes_(open_member_named(path, name + ".npy")) {
    if (!bytes_) {
      throw InputError(std::format(
          "{}: it has no {}.npy, so scipy.sparse.save_npz did not write it. For a dense array: "
          "scipy.sparse.save_npz('A.npz', scipy.sparse.csr_array(array))",
          path, name));
    }
    static const std::regex kHeader(
        R"(\{'descr': '([<>|])(\w)(\d{1,2})', 'fortran_order': \w+, 'shape': \((\d{0,15})[^}]*\} *\n)");
    const std::string start = bytes_->text_at(0, 256);
    std::smatch parts;
    if (!start.starts_with("\x93NUMPY") || !std::regex_search(start, parts, kHeader))
      fail("this is not a NumPy array of numbers");
    is_swapped_ = parts[1] == (std::endian::native == std::endian::little ? ">" : "<");
    type_ = parts.str(2) + parts.str(3);
    width_ = std::stoi(parts[3]);
    size_ = parts[4].length() > 0 ? std::stoll(parts[4]) : 1;
    first_byte_ = parts.position() + parts.length();
    if (first_byte_ + size_ * width_ > bytes_->size().value_or(INT64_MAX)) fail("it is truncated");
  }

  std::int64_t size() const { return size_; }

  // Of a short string, in bytes or in UTF-32.
  std::string text() const {
    std::string letters = bytes_->text_at(first_byte_, 16);
    std::erase(letters, '\0');
    std::ranges::replace_if(letters, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
    return letters;
  }

  template <class T>
  std::vector<T> read(std::int64_t first, std::int64_t count) const {
    if (first + count > size_) fail("it has too few entries for the matrix");
    if (type_ == "i4") return read_as<std::int32_t, T>(first, count);
    if (type_ == "i8") return read_as<std::int64_t, T>(first, count);
    if (type_ == "u4") return read_as<std::uint32_t, T>(first, count);
    if (type_ == "u8") return read_as<std::uint64_t, T>(first, count);
    if constexpr (std::is_floating_point_v<T>) {
      if (type_ == "f8") return read_as<double, T>(first, count);
      if (type_ == "f4") return read_as<float, T>(first, count);
      if (type_ == "i2") return read_as<std::int16_t, T>(first, count);
      if (type_ == "u2") return read_as<std::uint16_t, T>(first, count);
      if (type_ == "i1") return read_as<std::int8_t, T>(first, count);
      if (type_ == "u1" || type_ == "b1") return read_as<std::uint8_t, T>(first, count);
    }
    fail(type_[0] == 'c'
             ? "complex values are not supported"
             : std::format("its type {} is not supported: save A.astype(float)", type_));
  }

  void check_to_end() const { bytes_->check_to_end(); }

  // Damage is the likelier cause, and shows only at the member's end.
  [[noreturn]] void fail(const std::string& cause) const {
    check_to_end();
    throw InputError(std::format("{}: {}", bytes_->name(), cause));
  }

 private:
  template <class Stored, class T>
  std::vector<T> read_as(std::int64_t first, std::int64_t count) const {
    std::vector<Stored> stored(count);
    auto* raw = reinterpret_cast<char*>(stored.data());
    if (bytes_->read(first_byte_ + first * width_, raw, count * width_) != count * width_)
      fail("it is truncated");
    for (std::int64_t index = 0; is_swapped_ && index < count; ++index)
      std::reverse(raw + index * width_, raw + (index + 1) * width_);
    return {stored.begin(), stored.end()};
  }

  std::unique_ptr<Bytes> bytes_;
  bool is_swapped_ = false;
  std::string type_;
  std::int64_t width_ = 0;
  std::int64_t size_ = 0;
  std::int64_t first_byte_ = 0;
};

struct Description {
  std::string format;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t entries;
};

// Each rank takes an equal share of the entries. The outer index is the one that CSR or CSC
// compresses.
class EntryReader {
 public:
  EntryReader(const std::string& path, const Description& matrix, const Loading& loading)
      : matrix_(matrix),
        is_listed_(matrix.format == "coo"),
        outer_(path, is_listed_ ? "row" : "indptr"),
        inner_(path, is_listed_ ? "col" : "indices"),
        values_(path, "data"),
        share_(Layout::even(matrix.entries, loading.ranks.size(), loading.ranks.rank())),
        progress_(loading.progress),
        entry_(share_.first()) {
    if (inner_.size() != matrix.entries) inner_.fail("it is not as long as the values");
    const std::int64_t lines = matrix.format == "csc" ? matrix.columns : matrix.rows;
    if (outer_.size() != (is_listed_ ? matrix.entries : lines + 1))
      outer_.fail("its length does not fit the matrix");
    if (!is_listed_) keep_own_ends();
  }

  bool next(HostArray<Entry>& batch) {
    const std::int64_t count = std::min(kBatchEntries, share_.end() - entry_);
    const auto outer = is_listed_ ? outer_.read<std::int64_t>(entry_, count) : expanded(count);
    const auto inner = inner_.read<std::int64_t>(entry_, count);
    const auto values = values_.read<double>(entry_, count);
    const auto& rows = matrix_.format == "csc" ? inner : outer;
    const auto& columns = matrix_.format == "csc" ? outer : inner;
    const PositionCode code(matrix_.columns);
    batch.resize(count);
    for (std::int64_t k = 0; k < count; ++k) {
      if (rows[k] < 0 || rows[k] >= matrix_.rows || columns[k] < 0 || columns[k] >= matrix_.columns)
        inner_.fail(std::format("entry ({}, {}) lies outside the matrix", rows[k], columns[k]));
      if (!std::isfinite(values[k]))
        values_.fail(std::isnan(values[k]) ? "a value is nan" : "a value is inf");
      batch[k] = {code.of(rows[k], columns[k]), values[k]};
    }
    entry_ += count;
    progress_(static_cast<double>(entry_ - share_.first()) /
              static_cast<double>(share_.size() + 1));
    if (entry_ < share_.end()) return true;
    if (entry_ == matrix_.entries) {
      for (const NumpyArray* array : {&outer_, &inner_, &values_}) array->check_to_end();
    }
    return false;
  }

 private:
  void keep_own_ends() {
    std::int64_t last = 0;
    for (std::int64_t number = 0; number < outer_.size();) {
      for (const auto start :
           outer_.read<std::int64_t>(number, std::min(kBatchEntries, outer_.size() - number))) {
        if (start < last || (number == 0 && start != 0))
          outer_.fail("the offsets must rise from 0");
        if (start <= share_.first()) {
          first_line_ = number;
        } else if (last < share_.end()) {
          ends_.push_back(start);
        }
        last = start;
        ++number;
      }
    }
    if (last != matrix_.entries) outer_.fail("the offsets do not end at the count of values");
  }

  std::vector<std::int64_t> expanded(std::int64_t count) {
    std::vector<std::int64_t> lines(count);
    for (std::int64_t k = 0; k < count; ++k) {
      while (ends_[lines_passed_] <= entry_ + k) ++lines_passed_;
      lines[k] = first_line_ + lines_passed_;
    }
    return lines;
  }

  const Description& matrix_;
  bool is_listed_;
  NumpyArray outer_, inner_, values_;
  Layout share_;
  const Progress& progress_;
  std::int64_t entry_;
  // Of the rows or columns that this rank's share lies in.
  std::int64_t first_line_ = 0;
  std::vector<std::int64_t> ends_;
  std::int64_t lines_passed_ = 0;
};

}  // namespace

bool is_npz(const std::string& path) {
  std::string start(2, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), 2);
  if (start != "PK") return false;
  const auto first = Archive(path).next();
  return first && first->name.ends_with(".npy");
}

MatrixSource open_npz(const std::string& path) {
  const NumpyArray format(path, "format");
  const NumpyArray shape(path, "shape");
  const NumpyArray values(path, "data");
  if (shape.size() != 2) shape.fail("a matrix has two dimensions");
  const auto sizes = shape.read<std::int64_t>(0, 2);
  const Description matrix{format.text(), sizes[0], sizes[1], values.size()};
  shape.check_to_end();
  format.check_to_end();
  if (matrix.format != "csr" && matrix.format != "csc" && matrix.format != "coo")
    format.fail(
        std::format("SciPy's format {} is not read. Convert it: scipy.sparse.save_npz('A.npz', "
                    "scipy.sparse.load_npz('FILE').tocsr())",
                    matrix.format));
  require_possible_shape(path, matrix.rows, matrix.columns, matrix.entries);
  // This refuses complex values at once.
  values.read<double>(0, 0);

  MatrixSource source;
  source.shape = {static_cast<double>(matrix.rows), static_cast<double>(matrix.columns),
                  static_cast<double>(matrix.entries)};
  source.read = [=, size = source.shape](const Loading& loading) {
    std::optional<EntryReader> reader;
    loading.ranks.agree([&] { reader.emplace(path, matrix, loading); });
    return assemble_from(size, loading.ranks, [&](auto& batch) { return reader->next(batch); });
  };
  return source;
}

}  // namespace twoclock
