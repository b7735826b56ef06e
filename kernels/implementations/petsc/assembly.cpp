// Hands PETSc a matrix, in any of its formats.

#include <algorithm>
#include <array>
#include <regex>

#include "kernels/implementations/petsc/objects.hpp"
#include "matrices/local_blocks.hpp"

namespace twoclock::petsc {
namespace {

using Lengths = std::vector<PetscInt>;

Lengths row_lengths(const Csr<PetscScalar, PetscInt>& csr) {
  // One more than needed, so that a rank without rows still passes an array.
  Lengths lengths(csr.offsets.size());
  std::transform(csr.offsets.begin() + 1, csr.offsets.end(), csr.offsets.begin(), lengths.begin(),
                 std::minus());
  return lengths;
}

void set_values(::Mat mat, const HostMatrix& host) {
  PETSC_CHECKED(MatSetOption(mat, MAT_NO_OFF_PROC_ENTRIES, PETSC_TRUE));
  const auto& csr = host.local;
  std::vector<PetscInt> columns;
  std::vector<PetscScalar> values;
  for (std::int64_t row = 0; row < csr.row_count(); ++row) {
    columns.assign(csr.columns.begin() + csr.offsets[row],
                   csr.columns.begin() + csr.offsets[row + 1]);
    values.assign(csr.values.begin() + csr.offsets[row], csr.values.begin() + csr.offsets[row + 1]);
    const auto global_row = static_cast<PetscInt>(host.rows.first() + row);
    PETSC_CHECKED(MatSetValues(mat, 1, &global_row, static_cast<PetscInt>(columns.size()),
                               columns.data(), values.data(), INSERT_VALUES));
  }
  PETSC_CHECKED(MatAssemblyBegin(mat, MAT_FINAL_ASSEMBLY));
  PETSC_CHECKED(MatAssemblyEnd(mat, MAT_FINAL_ASSEMBLY));
}

// Without "seq" or "mpi".
std::string wanted_type(const AlgebraSettings& settings) {
  std::array<char, 64> named{MATAIJ};
  PETSC_CHECKED(
      PetscOptionsGetString(nullptr, nullptr, "-mat_type", named.data(), named.size(), nullptr));
  return std::regex_replace(settings.mat_type.value_or(named.data()), std::regex("^(seq|mpi)"), "");
}

// A format with blocks keeps one index for each.
StoredLayout layout_of(::Mat mat, const std::string& type, const HostMatrix& host, int block_size) {
  const bool has_blocks = type.contains(MATBAIJ);
  if (!has_blocks && !type.contains(MATSELL)) return {type};
  MatInfo info{};
  PETSC_CHECKED(MatGetInfo(mat, MAT_LOCAL, &info));
  const double entries_per_index = has_blocks ? block_size * block_size : 1;
  const double bytes = info.nz_used * (sizeof(PetscScalar) + sizeof(PetscInt) / entries_per_index);
  return {type, std::llround(bytes) - bytes_of<PetscScalar>(host.local.nonzeros()) -
                    bytes_of<PetscInt>(host.local.nonzeros())};
}

}  // namespace

void on_all_ranks(const Communicator& ranks, const std::function<void()>& calls) {
  constexpr double kPatienceS = 30;
  std::string failure;
  try {
    calls();
  } catch (const Error& error) {
    failure = error.what();
  }
  MPI_Request all_back = MPI_REQUEST_NULL;
  MPI_Ibarrier(ranks.handle(), &all_back);
  const double deadline_s = MPI_Wtime() + kPatienceS;
  for (int are_back = 0; are_back == 0;) {
    if (!failure.empty() && MPI_Wtime() > deadline_s)
      throw std::runtime_error(failure + ", and other ranks wait inside PETSc");
    MPI_Test(&all_back, &are_back, MPI_STATUS_IGNORE);
  }
  if (failure = ranks.first_message(failure); !failure.empty()) throw Unsupported(failure);
}

// Every format starts as AIJ, since each has a preallocation of its own.
StoredLayout assemble(OwnedMat& mat, const HostMatrix& host, const HaloPlan& plan,
                      const AlgebraSettings& settings) {
  Lengths diagonal;
  Lengths off_diagonal;
  settings.ranks.agree([&] {
    const auto blocks = split_blocks<PetscScalar, PetscInt>(host, plan);
    diagonal = row_lengths(blocks.diagonal);
    off_diagonal = row_lengths(blocks.off_diagonal);
  });
  StoredLayout layout;
  on_all_ranks(settings.ranks, [&] {
    create(mat, settings.ranks.handle(), host.rows.size(), host.columns.size());
    PETSC_CHECKED(MatSetBlockSize(mat, settings.block_size));
    PETSC_CHECKED(MatSetType(mat, MATAIJ));
    PETSC_CHECKED(MatSeqAIJSetPreallocation(mat, 0, diagonal.data()));
    PETSC_CHECKED(MatMPIAIJSetPreallocation(mat, 0, diagonal.data(), 0, off_diagonal.data()));
    set_values(mat, host);
    const std::string type = wanted_type(settings);
    if (type == MATSBAIJ) PETSC_CHECKED(MatSetOption(mat, MAT_SYMMETRIC, PETSC_TRUE));
    if (type != MATAIJ) PETSC_CHECKED(MatConvert(mat, type.c_str(), MAT_INPLACE_MATRIX, mat.out()));
    if (!settings.mat_type) PETSC_CHECKED(MatSetFromOptions(mat));
    layout = layout_of(mat, type, host, settings.block_size);
  });
  return layout;
}

}  // namespace twoclock::petsc
