#include "matrices/matrix_source.hpp"

#include <filesystem>
#include <format>

#include "matrices/balance.hpp"
#include "matrices/files/matrix_market.hpp"
#include "matrices/files/petsc_binary.hpp"
#include "matrices/generators/generator.hpp"
#include "parallel/errors.hpp"

namespace twoclock {

HostMatrix MatrixSource::load(const Loading& loading) const {
  if (loading.partition == Partition::boxes && !grid) throw Unsupported(kBoxesNeedAGrid);
  HostMatrix matrix = read(loading);
  if (loading.partition == Partition::nonzeros)
    matrix = balance_nonzeros(std::move(matrix), loading.ranks);
  matrix.nonzeros = loading.ranks.sum(matrix.local.nonzeros());
  return matrix;
}

MatrixSource open_matrix(const std::string& argument, std::int64_t copies) {
  if (auto generated = open_generator(argument, copies)) return *generated;
  std::error_code ignored;
  if (!std::filesystem::exists(argument, ignored)) {
    throw InputError(
        std::format("{}: no such file, and not a generator ({})", argument, generator_names()));
  }
  // Every rank opens it, which a pipe does not allow.
  if (!std::filesystem::is_regular_file(argument, ignored))
    throw InputError(std::format("{}: not a regular file", argument));
  const auto bytes = std::shared_ptr<Bytes>(open_bytes(argument));
  MatrixSource source =
      is_petsc_binary(*bytes) ? open_petsc_binary(bytes) : open_matrix_market(bytes);
  source.read = [bytes, read = source.read](const Loading& loading) {
    HostMatrix matrix = read(loading);
    loading.ranks.agree([&] { bytes->check_to_end(); });
    return matrix;
  };
  source.name = std::filesystem::path(argument).filename();
  source.is_file = true;
  return source;
}

}  // namespace twoclock
