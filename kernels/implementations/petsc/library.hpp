#pragma once

// The PETSc code is a module that is loaded only when asked for. Some builds of PETSc bring a
// Kokkos of their own, whose symbols would otherwise bind to the program's.

#include <string>

#include "kernels/implementations/petsc/ksp.hpp"

namespace twoclock {

struct PetscStart {
  std::string options;
  // "openmp", "cuda" or "hip".
  std::string backend;
  int gpu;
  // PETSc settles this once for the whole process.
  Transport gpu_transport;
};

class PetscLibrary {
 public:
  virtual ~PetscLibrary() = default;
  virtual AnyAlgebra make(const AlgebraSettings& settings) = 0;
  virtual std::unique_ptr<Ksp> make_ksp(const AlgebraSettings& settings,
                                        const KspSystem& system) = 0;
  virtual std::map<std::string, std::string> versions() const = 0;
};

// Collective; throws InputError if PETSc refuses the options.
extern "C" PetscLibrary* twoclock_start_petsc(const PetscStart& start);

}  // namespace twoclock
