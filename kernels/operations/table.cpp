#include <ranges>

#include "kernels/operations/operations.hpp"

namespace twoclock {

// Each is described in the file that runs it.
OperationKind vec_dot();
OperationKind vec_norm();
std::vector<OperationKind> vec_entrywise();
std::vector<OperationKind> vec_many();
std::vector<OperationKind> mat_mult();
OperationKind vec_scatter();
OperationKind cg();
OperationKind cg_fused();
OperationKind gmres();
OperationKind bicgstab();
OperationKind multigrid();

static OperationKind ksp() {
  return {.name = kKsp,
          .summary = "PETSc's solvers, as --solver names them",
          .works_on = {ProblemKind::matrix},
          .footprint = {.vectors = 45, .matrices = 3},
          .make = nullptr,
          .suits_default = is_quick_to_solve,
          .is_solver = true};
}

const std::vector<OperationKind>& operations() {
  static const auto table =
      std::vector<std::vector<OperationKind>>{
          {vec_dot()}, {vec_norm()}, vec_entrywise(), vec_many(),   mat_mult(),    {vec_scatter()},
          {cg()},      {cg_fused()}, {gmres()},       {bicgstab()}, {multigrid()}, {ksp()}} |
      std::views::join | std::ranges::to<std::vector>();
  return table;
}

}  // namespace twoclock
