#include "kernels/operations/operations.hpp"

namespace twoclock {

const std::vector<OperationKind>& operations() {
  using Kind = ProblemKind;
  static const std::vector<OperationKind> table{
      {"VecDot", "x . y, with its allreduce", {Kind::vector}, 2, false, make_vec_dot},
      {"VecNorm", "|x|, with its allreduce", {Kind::vector}, 1, false, make_vec_norm},
      {"VecAXPY", "y += a x", {Kind::vector}, 2, false, make_vec_axpy},
      {"MatMult", "y = A x, with its halo exchange", {Kind::matrix}, 2, true, make_mat_mult},
      {"VecScatter",
       "a matrix's halo exchange, or one message to the next rank",
       {Kind::matrix, Kind::message},
       5,
       false,
       make_vec_scatter},
  };
  return table;
}

}  // namespace twoclock
