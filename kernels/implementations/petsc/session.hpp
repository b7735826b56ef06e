#pragma once

#include "kernels/implementations/petsc/library.hpp"

namespace twoclock {

// Keeps PETSc initialised for make_petsc. One in a process, made after the back end and ended
// before it.
class PetscSession {
 public:
  // Collective. Without PETSc in the build it does nothing, and PETSc's cases are skipped.
  PetscSession(const std::string& options, Transport gpu_transport, const Communicator& ranks);
  ~PetscSession();
  PetscSession(const PetscSession&) = delete;
  PetscSession& operator=(const PetscSession&) = delete;

  std::map<std::string, std::string> versions() const;

 private:
  std::unique_ptr<PetscLibrary> library_;
};

// Needs a PetscSession. Collective; assembles the matrix, and does not set the solver up.
std::unique_ptr<Ksp> make_ksp(const AlgebraSettings& settings, const KspSystem& system);

}  // namespace twoclock
