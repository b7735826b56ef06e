#include "matrices/files/petsc_binary.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <format>
#include <fstream>
#include <limits>
#include <set>

#include "common/counts.hpp"
#include "matrices/files/assemble.hpp"
#include "matrices/redistribute.hpp"
#include "matrices/sort_rows.hpp"
#include "parallel/errors.hpp"

namespace twoclock {
namespace {

constexpr std::int64_t kMatrixId = 1211216;
constexpr std::int64_t kVectorId = 1211214;
constexpr std::int64_t kPieceEntries = 1 << 16;

// Turns big-endian into native, and back.
template <class T>
T swapped(T value) {
  if constexpr (std::endian::native == std::endian::big) return value;
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  return std::bit_cast<T>(std::byteswap(std::bit_cast<Bits>(value)));
}

template <class Stored>
std::optional<std::int64_t> stored_at(Bytes& bytes, std::int64_t offset) {
  Stored value = 0;
  return bytes.read(offset, reinterpret_cast<char*>(&value), sizeof value) == sizeof value
             ? std::optional<std::int64_t>(swapped(value))
             : std::nullopt;
}

// Where a file's arrays lie.
struct Sections {
  int index_bytes;
  std::int64_t rows;
  std::int64_t nonzeros;
  // Vectors may come before it.
  std::int64_t header = 0;

  std::int64_t lengths() const { return header + 4 * index_bytes; }
  std::int64_t columns() const { return lengths() + index_bytes * rows; }
  std::int64_t values() const { return columns() + index_bytes * nonzeros; }
};

// The low half of a double is noise or zero. An imaginary part is a float of everyday size, often
// near its real part; where all are zero, the real parts use the high half to its last bit.
bool are_pairs_of_floats(const std::vector<std::uint64_t>& words) {
  const auto exponent = [](std::uint64_t half) { return static_cast<int>((half >> 23U) % 256); };
  std::set<std::uint64_t> everyday;
  std::set<std::uint64_t> near_real_part;
  std::set<std::uint64_t> full_real_parts;
  for (const std::uint64_t word : words) {
    const std::uint64_t high = (word >> 32U) % (1U << 31U);
    const std::uint64_t low = word % (1U << 31U);
    const auto as_double = std::bit_cast<double>(word);
    if (low == 0 && high % 4 != 0 && as_double != std::round(as_double))
      full_real_parts.insert(high);
    if (low == 0) continue;
    if (std::abs(exponent(low) - 127) > 40) return false;
    everyday.insert(low);
    if (std::abs(exponent(low) - exponent(high)) <= 6) near_real_part.insert(low);
  }
  return everyday.size() >= 32 || near_real_part.size() >= 4 ||
         (everyday.empty() && full_real_parts.size() >= 8);
}

// Where the objects lie, if scalars have a certain size.
struct Contents {
  int scalar_bytes;
  // The first one.
  std::optional<Sections> matrix = std::nullopt;
  std::int64_t columns = 0;
  // Where each vector's values start, and how many it has.
  std::vector<std::pair<std::int64_t, std::int64_t>> vectors = {};
  // Why the file cannot be read so.
  std::string misfit = {};
  // Its values end where the file does, which can be chance. A class id right after them cannot.
  bool fits_by_size_alone = false;
};

class PetscFile {
 public:
  PetscFile(std::shared_ptr<Bytes> bytes, std::optional<Precision> scalars)
      : bytes_(std::move(bytes)) {
    at_.index_bytes = stored_at<std::int32_t>(*bytes_, 0) == 0 ? 8 : 4;
    const Contents contents = scalars ? walk(scalar_bytes(*scalars)) : likely_contents();
    if (!contents.misfit.empty())
      fail(contents.misfit + (scalars ? ", or --scalars is wrong" : ""));
    at_ = contents.matrix.value_or(at_);
    columns_ = contents.columns;
    scalar_bytes_ = contents.scalar_bytes;
    vectors_ = contents.vectors;
    if (!scalars && scalar_bytes_ == 8 && looks_like_pairs_of_floats())
      fail(
          "its values look like single-precision complex ones, which are not supported. If they "
          "are real doubles, give --scalars double");
  }

  MatrixShape shape() const {
    if (at_.rows == 0) fail("not a matrix in a known format: it holds only PETSc vectors");
    return {static_cast<double>(at_.rows), static_cast<double>(columns_),
            static_cast<double>(at_.nonzeros)};
  }

  // This rank's entries of each.
  std::vector<std::vector<double>> read_vectors(const Layout& entries) const {
    if (vectors_.empty()) fail("it holds no vector");
    std::vector<std::vector<double>> all;
    for (const auto& [start, size] : vectors_) {
      if (size != entries.global_size())
        fail(std::format("a vector has {} entries, and the matrix {} rows", size,
                         entries.global_size()));
      read_array<float>(
          start + scalar_bytes_ * entries.first(), scalar_bytes_,
          all.emplace_back(entries.size()).data(), entries.size(),
          [&](const double* begin, const double* end) {
            if (!std::all_of(begin, end, [](double value) { return std::isfinite(value); }))
              fail("a vector's value is nan or inf");
          });
    }
    return all;
  }

  HostMatrix read(const Loading& loading) const {
    const Communicator& ranks = loading.ranks;
    HostMatrix matrix = empty_matrix(Layout::even(at_.rows, ranks.size(), ranks.rank()),
                                     Layout::even(columns_, ranks.size(), ranks.rank()));
    auto& csr = matrix.local;
    ranks.agree([&] { read_offsets(matrix.rows, csr.offsets); });
    const auto counts = ranks.gather(csr.offsets.back());
    if (std::accumulate(counts.begin(), counts.end(), 0.0) != static_cast<double>(at_.nonzeros))
      fail("the rows' lengths do not add up to the nonzeros in its header");
    const std::int64_t first = starts_of(counts)[ranks.rank()];
    ranks.agree([&] {
      read_entries(matrix, first, loading.progress);
      sort_rows(csr);
    });
    return matrix;
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError(std::format("{}: {}", bytes_->name(), cause));
  }

  std::optional<std::int64_t> integer(std::int64_t offset) const {
    return at_.index_bytes == 4 ? stored_at<std::int32_t>(*bytes_, offset)
                                : stored_at<std::int64_t>(*bytes_, offset);
  }

  bool reaches(std::int64_t size) const { return !bytes_->text_at(size - 1, 1).empty(); }

  // Returns where the matrix ends.
  std::int64_t walk_matrix(std::int64_t start, Contents& contents) const {
    const auto header = [&](int field) {
      const auto value = integer(start + field * at_.index_bytes);
      if (!value) fail("the file ends inside its header: it is truncated");
      return *value;
    };
    Sections& at = contents.matrix.emplace(at_.index_bytes, header(1), header(3), start);
    contents.columns = header(2);
    if (at.nonzeros == -1) fail("this is PETSc's dense format; write the matrix as AIJ");
    require_possible_shape(bytes_->name(), at.rows, contents.columns, at.nonzeros);
    // PETSc 3.20 to 3.22 write no larger count.
    if (at.nonzeros == INT32_MAX) at.nonzeros = summed_lengths(at);
    if (!reaches(at.values() + 4 * at.nonzeros)) {
      fail(std::format(
          "the header promises {} rows and {} nonzeros, more than the file holds: it is truncated",
          at.rows, at.nonzeros));
    }
    return at.values() + contents.scalar_bytes * at.nonzeros;
  }

  std::int64_t summed_lengths(const Sections& at) const {
    double sum = 0;
    std::vector<std::int64_t> lengths(kPieceEntries);
    for (std::int64_t row = 0; row < at.rows; row += kPieceEntries) {
      read_array<std::int32_t>(at.lengths() + row * at.index_bytes, at.index_bytes, lengths.data(),
                               std::min(kPieceEntries, at.rows - row),
                               [&](const std::int64_t* begin, const std::int64_t* end) {
                                 sum = std::accumulate(begin, end, sum);
                               });
    }
    return static_cast<std::int64_t>(std::clamp(sum, 0.0, kLargestCount));
  }

  // With the right size, each object ends where the file does, or where another starts.
  Contents walk(int scalar_size) const {
    Contents contents{scalar_size};
    std::int64_t end = 0;
    int objects = 0;
    for (;; ++objects) {
      const std::int64_t size = integer(end + at_.index_bytes).value_or(-1);
      if (integer(end) == kMatrixId && !contents.matrix) {
        end = walk_matrix(end, contents);
      } else if (integer(end) == kVectorId && size >= 0 &&
                 static_cast<double>(size) <= kLargestCount) {
        end = contents.vectors.emplace_back(end + 2 * at_.index_bytes, size).first +
              scalar_size * size;
      } else {
        break;
      }
    }
    // PETSc's class ids lie close together.
    const auto next = integer(end);
    const bool has_another_object =
        next > kMatrixId - 16 && next < kMatrixId + 32 && next != kVectorId;
    if (end == 0 || !reaches(end) || (reaches(end + 1) && !has_another_object))
      contents.misfit =
          "its size fits neither single- nor double-precision values: it is truncated or damaged";
    contents.fits_by_size_alone = objects == 1 && !has_another_object;
    return contents;
  }

  Contents likely_contents() const {
    std::vector<Contents> fitting;
    for (const int size : {4, 8, 16}) {
      if (Contents contents = walk(size); contents.misfit.empty())
        fitting.push_back(std::move(contents));
    }
    const bool has_no_values =
        fitting.size() == 3 && fitting[1].matrix && fitting[1].matrix->nonzeros == 0;
    if (fitting.empty() || has_no_values) return walk(8);
    if (fitting.size() > 1 && fitting.back().fits_by_size_alone) fitting.pop_back();
    if (fitting.size() > 1) {
      fail(
          std::format("the scalar type is ambiguous: values of {} and of {} bytes both fit. Give "
                      "--scalars single or double",
                      fitting[0].scalar_bytes, fitting[1].scalar_bytes));
    }
    if (fitting[0].scalar_bytes == 16)
      fail("its values are complex (or of quadruple precision), which is not supported");
    return fitting[0];
  }

  bool looks_like_pairs_of_floats() const {
    constexpr std::int64_t kSample = 1000;
    const auto [start, count] =
        at_.rows > 0 || vectors_.empty() ? std::pair(at_.values(), at_.nonzeros) : vectors_.front();
    std::vector<std::uint64_t> sample(std::min(count, kSample));
    bytes_->read(start, reinterpret_cast<char*>(sample.data()), 8 * std::ssize(sample));
    std::ranges::transform(sample, sample.begin(), swapped<std::uint64_t>);
    return are_pairs_of_floats(sample);
  }

  // `check` sees each piece while it is in cache.
  template <class Narrow, class Wide, class Check>
  void read_array(std::int64_t offset, int stored_bytes, Wide* to, std::int64_t count,
                  const Check& check) const {
    const auto read_as = [&](auto stored) {
      std::vector<decltype(stored)> piece(std::min(kPieceEntries, count));
      for (std::int64_t done = 0; done < count; done += kPieceEntries) {
        const std::int64_t part = std::min(kPieceEntries, count - done);
        if (bytes_->read(offset + done * stored_bytes, reinterpret_cast<char*>(piece.data()),
                         part * stored_bytes) != part * stored_bytes)
          fail("it is truncated");
        std::transform(piece.begin(), piece.begin() + part, to + done,
                       [](auto value) { return static_cast<Wide>(swapped(value)); });
        check(to + done, to + done + part);
      }
    };
    return stored_bytes == sizeof(Narrow) ? read_as(Narrow{}) : read_as(Wide{});
  }

  void read_offsets(const Layout& rows, HostArray<std::int64_t>& offsets) const {
    offsets.resize(rows.size() + 1);
    read_array<std::int32_t>(
        at_.lengths() + at_.index_bytes * rows.first(), at_.index_bytes, offsets.data() + 1,
        rows.size(), [&](std::int64_t* length, const std::int64_t* end) {
          for (; length != end; ++length) {
            if (*length < 0 || *length > at_.nonzeros - length[-1]) {
              fail(std::format("row {} has the impossible length {}",
                               rows.first() + (length - offsets.data()), *length));
            }
            *length += length[-1];
          }
        });
  }

  void read_entries(HostMatrix& matrix, std::int64_t first, const Progress& progress) const {
    auto& csr = matrix.local;
    const std::int64_t count = csr.offsets.back();
    const auto row_of = [&](std::int64_t entry) {
      return matrix.rows.first() +
             (std::ranges::upper_bound(csr.offsets, entry) - csr.offsets.begin());
    };
    const auto report = [&](std::int64_t done) {
      progress(static_cast<double>(done) / static_cast<double>(2 * count));
    };
    csr.columns.resize(count);
    read_array<std::int32_t>(
        at_.columns() + at_.index_bytes * first, at_.index_bytes, csr.columns.data(), count,
        [&](const std::int64_t* begin, const std::int64_t* end) {
          const auto* bad = std::find_if(begin, end, [size = columns_](std::int64_t column) {
            return column < 0 || column >= size;
          });
          if (bad != end)
            fail(std::format("row {}: column index {} is out of the range 0 to {}",
                             row_of(bad - csr.columns.data()), *bad, columns_ - 1));
          report(end - csr.columns.data());
        });
    csr.values.resize(count);
    read_array<float>(at_.values() + scalar_bytes_ * first, scalar_bytes_, csr.values.data(), count,
                      [&](const double* begin, const double* end) {
                        const auto* bad = std::find_if(
                            begin, end, [](double value) { return !std::isfinite(value); });
                        if (bad != end)
                          fail(std::format("row {}: a value is {}", row_of(bad - csr.values.data()),
                                           std::isnan(*bad) ? "nan" : "inf"));
                        report(count + (end - csr.values.data()));
                      });
  }

  std::shared_ptr<Bytes> bytes_;
  Sections at_{};
  std::int64_t columns_ = 0;
  int scalar_bytes_ = 8;
  std::vector<std::pair<std::int64_t, std::int64_t>> vectors_;
};

// PETSc's symmetric format stores the upper triangle, and the file does not say so.
HostMatrix with_triangle_settled(HostMatrix matrix, const std::string& name,
                                 std::optional<Triangle> triangle, const Communicator& ranks) {
  const auto& csr = matrix.local;
  bool has_lower = matrix.rows.global_size() != matrix.columns.global_size();
  bool has_upper = false;
  for (std::int64_t row = 0; row < csr.row_count() && !has_lower; ++row) {
    if (csr.offsets[row] == csr.offsets[row + 1]) continue;
    has_lower = csr.columns[csr.offsets[row]] < matrix.rows.first() + row;
    has_upper = has_upper || csr.columns[csr.offsets[row + 1] - 1] > matrix.rows.first() + row;
  }
  if (ranks.any(has_lower) || !ranks.any(has_upper) || triangle == Triangle::as_stored)
    return matrix;
  if (!triangle) {
    throw InputError(name +
                     ": it holds only an upper triangle. If that is half of a symmetric matrix, "
                     "give --triangle mirror, and otherwise --triangle as-stored");
  }
  const auto size = static_cast<double>(matrix.rows.global_size());
  const PositionCode code(matrix.rows.global_size());
  std::int64_t row = 0;
  return assemble_from({size, size, 0}, ranks, [&](HostArray<Entry>& batch) {
    for (; row < csr.row_count() && std::ssize(batch) < kBatchEntries; ++row) {
      for (auto entry = csr.offsets[row]; entry < csr.offsets[row + 1]; ++entry)
        batch.push_back(
            {code.of(matrix.rows.first() + row, csr.columns[entry]), csr.values[entry]});
    }
    append_mirror_images(batch, code, 1);
    return row < csr.row_count();
  });
}

template <class Stored, class Value>
void write_array(std::ostream& file, std::int64_t offset, std::int64_t count, const Value& value) {
  std::vector<Stored> piece;
  file.seekp(offset);
  for (std::int64_t done = 0; done < count; done += kPieceEntries) {
    piece.resize(std::min(kPieceEntries, count - done));
    for (std::int64_t index = 0; index < std::ssize(piece); ++index)
      piece[index] = swapped(static_cast<Stored>(value(done + index)));
    file.write(reinterpret_cast<const char*>(piece.data()),
               std::ssize(piece) * static_cast<std::int64_t>(sizeof(Stored)));
  }
}

template <class Index>
void write_rows(std::ostream& file, const HostMatrix& matrix, std::int64_t first_entry) {
  constexpr std::int64_t kBytes = sizeof(Index);
  const auto& csr = matrix.local;
  const Sections at{kBytes, matrix.rows.global_size(), matrix.nonzeros};
  const std::array header{kMatrixId, at.rows, matrix.columns.global_size(), at.nonzeros};
  if (matrix.rows.owns(0))
    write_array<Index>(file, 0, header.size(), [&](std::int64_t field) { return header[field]; });
  write_array<Index>(file, at.lengths() + kBytes * matrix.rows.first(), csr.row_count(),
                     [&](std::int64_t row) { return csr.offsets[row + 1] - csr.offsets[row]; });
  write_array<Index>(file, at.columns() + kBytes * first_entry, csr.nonzeros(),
                     [&](std::int64_t entry) { return csr.columns[entry]; });
  write_array<double>(file, at.values() + 8 * first_entry, csr.nonzeros(),
                      [&](std::int64_t entry) { return csr.values[entry]; });
}

}  // namespace

bool is_petsc_binary(Bytes& bytes) {
  const auto is_id = [](std::optional<std::int64_t> id) {
    return id == kMatrixId || id == kVectorId;
  };
  return is_id(stored_at<std::int32_t>(bytes, 0)) || is_id(stored_at<std::int64_t>(bytes, 0));
}

MatrixSource open_petsc_binary(const std::shared_ptr<Bytes>& bytes, const FileOptions& options) {
  const PetscFile file(bytes, options.scalars);
  MatrixSource source;
  source.shape = file.shape();
  source.is_petsc_binary = true;
  source.read = [file, name = bytes->name(), options](const Loading& loading) {
    return with_triangle_settled(file.read(loading), name, options.triangle, loading.ranks);
  };
  // The memory is checked before the triangle is seen.
  if (options.triangle == Triangle::mirror) source.shape.nonzeros *= 2;
  return source;
}

std::vector<std::vector<double>> read_petsc_vectors(const std::shared_ptr<Bytes>& bytes,
                                                    const Layout& entries,
                                                    const FileOptions& options) {
  return PetscFile(bytes, options.scalars).read_vectors(entries);
}

void write_petsc_binary(const HostMatrix& matrix, const std::string& path, int index_bits,
                        const Communicator& ranks) {
  if (index_bits == 32 && std::max({matrix.rows.global_size(), matrix.columns.global_size(),
                                    matrix.nonzeros}) > std::numeric_limits<std::int32_t>::max()) {
    throw InputError("this matrix is too large for a file with 32-bit integers: use --index 64");
  }
  const std::int64_t first_entry = starts_of(ranks.gather(matrix.local.nonzeros()))[ranks.rank()];
  ranks.agree([&] {
    std::fstream file(path, std::ios::binary | std::ios::in | std::ios::out);
    (index_bits == 32 ? write_rows<std::int32_t> : write_rows<std::int64_t>)(file, matrix,
                                                                             first_entry);
    file.close();
    if (!file) throw InputError(std::format("cannot write the matrix: {}", std::strerror(errno)));
  });
}

}  // namespace twoclock
