#include "matrices/matrix_source.hpp"

#include <filesystem>
#include <format>

#include "matrices/balance.hpp"
#include "matrices/files/hypre_ij.hpp"
#include "matrices/files/matrix_market.hpp"
#include "matrices/files/petsc_binary.hpp"
#include "matrices/files/rutherford_boeing.hpp"
#include "matrices/files/scipy_npz.hpp"
#include "matrices/generators/generator.hpp"
#include "parallel/errors.hpp"

namespace twoclock {

namespace {

void require_regular_file(const std::string& path, const std::string& if_missing) {
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored))
    throw InputError(std::format("{}: no such file{}", path, if_missing));
  // Every rank opens it, which a pipe does not allow.
  if (!std::filesystem::is_regular_file(path, ignored))
    throw InputError(std::format("{}: not a regular file", path));
}

MatrixSource open_file(const std::string& path, const FileOptions& options) {
  require_regular_file(path, std::format(", and not a generator ({})", generator_names()));
  if (is_npz(path)) return open_npz(path);
  const auto bytes = std::shared_ptr<Bytes>(open_bytes(path));
  MatrixSource source = is_petsc_binary(*bytes)        ? open_petsc_binary(bytes, options)
                        : is_rutherford_boeing(*bytes) ? open_rutherford_boeing(bytes)
                                                       : open_matrix_market(bytes);
  source.read = [bytes, read = source.read](const Loading& loading) {
    HostMatrix matrix = read(loading);
    loading.ranks.agree([&] { bytes->check_to_end(); });
    return matrix;
  };
  return source;
}

}  // namespace

HostMatrix MatrixSource::load(const Loading& loading) const {
  if (loading.partition == Partition::boxes && !grid) throw Unsupported(kBoxesNeedAGrid);
  HostMatrix matrix = read(loading);
  if (loading.partition == Partition::nonzeros)
    matrix = balance_nonzeros(std::move(matrix), loading.ranks);
  matrix.nonzeros = loading.ranks.sum(matrix.local.nonzeros());
  return matrix;
}

MatrixSource open_matrix(const std::string& argument, std::int64_t copies,
                         const FileOptions& options) {
  if (auto generated = open_generator(argument, copies)) return *generated;
  const auto prefix = hypre_prefix_of(argument);
  MatrixSource source = prefix ? open_hypre_ij(*prefix) : open_file(argument, options);
  source.name = std::filesystem::path(prefix.value_or(argument)).filename();
  source.is_file = true;
  return source;
}

std::vector<std::vector<double>> read_vectors(const std::string& path, const Layout& entries,
                                              const Communicator& ranks,
                                              const FileOptions& options) {
  // More are no near-null space, and would be a whole matrix held as dense.
  constexpr double kMostVectors = 100;
  std::vector<std::vector<double>> vectors;
  MatrixSource source;
  ranks.agree([&] {
    require_regular_file(path, "");
    if (const std::shared_ptr bytes = is_npz(path) ? nullptr : open_bytes(path);
        bytes && is_petsc_binary(*bytes)) {
      vectors = read_petsc_vectors(bytes, entries, options);
      return bytes->check_to_end();
    }
    source = open_file(path, options);
    if (source.shape.rows != static_cast<double>(entries.global_size()) ||
        source.shape.columns > kMostVectors) {
      throw InputError(std::format(
          "{}: it is {} x {}, where up to {} columns of {} entries are expected", path,
          source.shape.rows, source.shape.columns, kMostVectors, entries.global_size()));
    }
  });
  if (!source.read) return vectors;
  const HostMatrix matrix = with_rows(source.read({ranks}), entries, ranks);
  for (std::int64_t column = 0; column < matrix.columns.global_size(); ++column) {
    auto& vector = vectors.emplace_back(entries.size());
    for (std::int64_t row = 0; row < entries.size(); ++row)
      vector[row] = matrix.at(entries.first() + row, column);
  }
  return vectors;
}

}  // namespace twoclock
