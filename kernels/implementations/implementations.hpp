#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/implementations/device_kernels.hpp"
#include "kernels/operations/operations.hpp"

namespace twoclock {

// Why something cannot run, if it cannot.
using Obstacle = std::optional<std::string>;

struct Implementation {
  const char* name;
  const char* summary;
  // Throws Unsupported. Does not communicate.
  AnyAlgebra (*make)(const AlgebraSettings&);
  bool runs_by_default = true;
  // What it lacks of the operations and settings that all others have.
  Obstacle (*lacks)(const OperationKind&, const AlgebraSettings&) = nullptr;
  // Operations that no other implementation has.
  std::vector<std::string> own_operations = {};
  // Unless --halo says otherwise, it uses shared memory where it can.
  bool prefers_shared_memory = false;
};

const std::vector<Implementation>& implementations();

// The one implementation that has this operation, or null if it is common to all.
const Implementation* owner_of(const OperationKind& operation);
Obstacle obstacle_in(const Implementation& implementation, const OperationKind& operation,
                     const AlgebraSettings& settings);

AnyAlgebra make_kokkos_kernels(const AlgebraSettings& settings);
AnyAlgebra make_vendor(const AlgebraSettings& settings);
AnyAlgebra make_tuned(const AlgebraSettings& settings);
// Needs a PetscSession.
AnyAlgebra make_petsc(const AlgebraSettings& settings);

}  // namespace twoclock
