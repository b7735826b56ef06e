#pragma once

#include <petscksp.h>

#include <stdexcept>
#include <string>

#include "common/owned.hpp"
#include "kernels/implementations/petsc/ksp.hpp"

#define PETSC_CHECKED(call) ::twoclock::petsc::check(call)

namespace twoclock::petsc {

class Error : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A template, because the last parameter became const in later releases.
template <class Char>
std::string message_of(PetscErrorCode code,
                       PetscErrorCode (*look_up)(PetscErrorCode, const char**, Char**)) {
  const char* general = nullptr;
  Char* particular = nullptr;
  static_cast<void>(look_up(code, &general, &particular));
  if (particular != nullptr && *particular != '\0') return particular;
  return general != nullptr ? general : "error";
}

inline void check(PetscErrorCode code) {
  if (code != 0) throw Error("PETSc: " + message_of(code, PetscErrorMessage));
}

template <class Handle, PetscErrorCode (*destroy)(Handle*)>
using Owned = twoclock::Owned<Handle, destroy, true>;

using OwnedVec = Owned<Vec, VecDestroy>;
using OwnedMat = Owned<Mat, MatDestroy>;
using OwnedKsp = Owned<KSP, KSPDestroy>;

inline constexpr const char* kOneTransport =
    "PETSc keeps one transport for the whole run: the first of --halo";

// Runs PETSc's collective calls, and throws Unsupported on all ranks if they fail. Where the other
// ranks never return from theirs, all that is left is to end the job.
void on_all_ranks(const Communicator& ranks, const std::function<void()>& calls);

// In the settings' format, or else in that of the options. Collective; throws Unsupported.
StoredLayout assemble(OwnedMat& mat, const HostMatrix& host, const HaloPlan& plan,
                      const AlgebraSettings& settings);

// It follows the options.
inline void create(OwnedVec& vec, MPI_Comm ranks, std::int64_t size) {
  PETSC_CHECKED(VecCreate(ranks, vec.out()));
  PETSC_CHECKED(VecSetSizes(vec, static_cast<PetscInt>(size), PETSC_DETERMINE));
  PETSC_CHECKED(VecSetFromOptions(vec));
}

inline void create(OwnedMat& mat, MPI_Comm ranks, std::int64_t rows, std::int64_t columns) {
  PETSC_CHECKED(MatCreate(ranks, mat.out()));
  PETSC_CHECKED(MatSetSizes(mat, static_cast<PetscInt>(rows), static_cast<PetscInt>(columns),
                            PETSC_DETERMINE, PETSC_DETERMINE));
}

// The options can override both.
inline void create_with_jacobi(OwnedKsp& ksp, KSPType method, MPI_Comm ranks) {
  PC preconditioner = nullptr;
  PETSC_CHECKED(KSPCreate(ranks, ksp.out()));
  PETSC_CHECKED(KSPSetType(ksp, method));
  PETSC_CHECKED(KSPGetPC(ksp, &preconditioner));
  PETSC_CHECKED(PCSetType(preconditioner, PCJACOBI));
  PETSC_CHECKED(KSPSetFromOptions(ksp));
}

// What the options have chosen.
struct Types {
  std::string vec;
  std::string mat;
  bool on_gpu = false;
  // On a GPU, where PETSc launches.
  std::optional<void*> stream = std::nullopt;
};

std::unique_ptr<Algebra<PetscScalar>> make_algebra(const AlgebraSettings& settings,
                                                   const Types& types, Transport transport);
std::unique_ptr<Ksp> make_ksp(const AlgebraSettings& settings, const Types& types,
                              const KspSystem& system);

}  // namespace twoclock::petsc
