#include "kernels/operations/problem.hpp"

#include "parallel/errors.hpp"

namespace twoclock {
namespace {

ProblemSource sized(ProblemKind kind, const std::string& name, std::int64_t size,
                    const std::function<void(Problem&, const Communicator&)>& lay_out) {
  const auto count = static_cast<double>(size);
  return {kind, name, {count, count, 0}, [=](const Communicator& ranks) {
            Problem problem;
            problem.info.name = name;
            problem.info.rows = size;
            lay_out(problem, ranks);
            return problem;
          }};
}

}  // namespace

ProblemSource vector_problem(std::int64_t size) {
  return sized(ProblemKind::vector, text("n=", size), size,
               [=](Problem& problem, const Communicator& ranks) {
                 problem.entries = Layout::even(size, ranks.size(), ranks.rank());
               });
}

ProblemSource message_problem(std::int64_t entries) {
  return sized(ProblemKind::message, text("message=", entries), entries,
               [=](Problem& problem, const Communicator& ranks) {
                 problem.entries =
                     Layout::even(2 * entries * ranks.size(), ranks.size(), ranks.rank());
                 problem.halo = plan_ring(problem.entries, ranks);
               });
}

ProblemSource matrix_problem(const MatrixSource& source) {
  const auto load = [=](const Communicator& ranks) {
    Problem problem;
    const double start_s = MPI_Wtime();
    problem.matrix = source.load(ranks);
    const double load_time_s = ranks.max(MPI_Wtime() - start_s);
    HostMatrix& matrix = problem.matrix;
    matrix.nonzeros = ranks.sum(matrix.local.nonzeros());
    if (source.is_poisson7) problem.poisson7_grid = source.grid;
    problem.info = {source.name, matrix.rows.global_size(), matrix.columns.global_size(),
                    matrix.nonzeros, load_time_s};
    problem.entries = matrix.columns;
    problem.halo = plan_matrix_halo(matrix, ranks);
    return problem;
  };
  return {ProblemKind::matrix, source.name, source.shape,      load,
          source.is_file,      source.grid, source.is_poisson7};
}

}  // namespace twoclock
