#include <algorithm>
#include <format>

#include "kernels/distributed/kernel_algebra.hpp"
#include "kernels/implementations/implementations.hpp"

namespace twoclock {
namespace {

template <AnyKernels (*make)(const KernelSettings&)>
AnyAlgebra distributed(const AlgebraSettings& settings) {
  return distribute(make(settings.for_kernels()), settings);
}

Obstacle native_lacks(const OperationKind& operation, const AlgebraSettings& /*settings*/) {
  const bool takes_a_basis =
      operation.footprint.has_basis || operation.name == std::string("GMRES");
  if (takes_a_basis && kokkos_kernels_calls_blas())
    return "KokkosBlas::gemv cannot be made to bypass the vendor's BLAS";
  return std::nullopt;
}

Obstacle vendor_lacks(const OperationKind& operation, const AlgebraSettings& settings) {
  const VendorLibraries libraries = vendor_libraries();
  const bool multiplies = operation.footprint.matrices > 0;
  if (!libraries.has_blas &&
      (operation.is_solver || std::ranges::contains(operation.works_on, ProblemKind::vector)))
    return "this build found no BLAS";
  if (multiplies && !libraries.has_sparse)
    return "the system BLAS has no sparse product, and this build found no MKL";
  if (multiplies && settings.index_bits > libraries.sparse_index_bits)
    return "the vendor's sparse product takes 32-bit indices only";
  if (settings.mat_type) {
    if (!std::ranges::contains(libraries.other_formats,
                               setting_named<VendorFormat>(*settings.mat_type)))
      return std::format("this build's sparse library does not run as {}", *settings.mat_type);
    // Multigrid's transfers are not square, and half of them are transposed.
    if (operation.name == std::string("MatMultTranspose") || operation.name == std::string("MG"))
      return "the vendor's library gets transposes only as CSR";
  }
  // Inside a solver these two run as plain Kokkos loops.
  for (const Entrywise op : {Entrywise::set, Entrywise::pointwise_mult}) {
    if (operation.name == std::string(primitive_of(op).name)) return "BLAS has no such routine";
  }
  return std::nullopt;
}

// Its precision and index width are known only once it is loaded.
Obstacle petsc_lacks(const OperationKind& operation, const AlgebraSettings& settings) {
  if (std::ranges::contains(operation.works_on, ProblemKind::vector)) return std::nullopt;
  if (settings.transport == Transport::shared_memory) return "PETSc sends its halos through MPI";
  if (settings.transport == Transport::staged && !backend_is_gpu())
    return "PETSc does not stage a halo on a CPU";
  if (operation.footprint.matrices == 0 && settings.ranks.size() == 1)
    return "on one rank PETSc sends no message";
  return std::nullopt;
}

}  // namespace

AnyAlgebra make_kokkos_kernels(const AlgebraSettings& settings) {
  return distributed<kokkos_kernels_calls>(settings);
}
AnyAlgebra make_vendor(const AlgebraSettings& settings) {
  return distributed<vendor_calls>(settings);
}
AnyAlgebra make_tuned(const AlgebraSettings& settings) {
  return distributed<tuned_kernels>(settings);
}

const std::vector<Implementation>& implementations() {
  static const std::vector<Implementation> table{
      {.name = "kokkos-kernels",
       .summary = "KokkosBlas and KokkosSparse",
       .make = make_kokkos_kernels},
      {.name = "kokkos-native",
       .summary = "the same, with vendor libraries bypassed",
       .make = distributed<kokkos_native_calls>,
       // Without vendor libraries it would repeat the row above.
       .runs_by_default = !kokkos_kernels_libraries().empty(),
       .lacks = native_lacks},
      {.name = "vendor",
       .summary = "cuBLAS and cuSPARSE, rocBLAS and rocSPARSE, or the system BLAS and MKL",
       .make = make_vendor,
       .lacks = vendor_lacks},
      {.name = "tuned",
       .summary = "twoclock's own kernels",
       .make = make_tuned,
       .own_operations = {"CGFused"},
       .prefers_shared_memory = true},
      {.name = "petsc",
       .summary = "PETSc's own Vec, Mat, VecScatter and KSP calls",
       .make = make_petsc,
       .runs_by_default = false,
       .lacks = petsc_lacks,
       .own_operations = {kKsp}},
  };
  return table;
}

const Implementation* owner_of(const OperationKind& operation) {
  for (const Implementation& implementation : implementations()) {
    if (std::ranges::contains(implementation.own_operations, operation.name))
      return &implementation;
  }
  return nullptr;
}

Obstacle obstacle_in(const Implementation& implementation, const OperationKind& operation,
                     const AlgebraSettings& settings) {
  if (const Implementation* owner = owner_of(operation);
      owner != nullptr && owner != &implementation)
    return std::format("only {} has {}", owner->name, operation.name);
  return implementation.lacks != nullptr ? implementation.lacks(operation, settings) : std::nullopt;
}

}  // namespace twoclock
