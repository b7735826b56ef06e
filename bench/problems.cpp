#include "bench/problems.hpp"

#include <ostream>

#include "analysis/output/text_table.hpp"
#include "bench/fit.hpp"
#include "bench/measure_ksp.hpp"
#include "harness/output_file.hpp"
#include "matrices/files/petsc_binary.hpp"
#include "parallel/errors.hpp"

namespace twoclock {
namespace {

Progress every_two_seconds(std::ostream& out, const std::string& name) {
  return [&out, name, last_s = MPI_Wtime()](double share) mutable {
    if (MPI_Wtime() - last_s < 2) return;
    last_s = MPI_Wtime();
    std::print(out, "loading {}: {}\n", name, percent_of(share));
  };
}

}  // namespace

Problems::Problems(const std::vector<Case>& cases, const Options& options,
                   const Communicator& ranks, std::ostream& progress)
    : ranks_(ranks), progress_(progress) {
  for (const Case& planned : cases) {
    if (planned.source->matrix.is_file && planned.result.status == kOk) load(planned.source.get());
  }
  const auto solve = std::ranges::find_if(
      cases, [](const Case& one) { return one.result.op == kKsp && one.result.status == kOk; });
  if (solve == cases.end() || (options.rhs.empty() && options.near_null_space.empty())) return;
  load(solve->source.get());
  check_solver_inputs(options, loaded_.at(solve->source.get()), ranks);
}

void Problems::load(const ProblemSource* source) {
  if (!loaded_.contains(source))
    loaded_.emplace(source,
                    source->load(ranks_, every_two_seconds(progress_, source->matrix.name)));
}

const Problem& Problems::of(const Case& planned) {
  if (planned.source.get() != current_) loaded_.erase(current_);
  current_ = planned.source.get();
  load(current_);
  return loaded_.at(current_);
}

void save_matrix(const Options& options, const Machine& machine, std::ostream& progress) {
  if (options.matrices.size() != 1 || options.index_bits.size() != 1 || options.size_per != "run") {
    throw InputError("--save-matrix takes one --matrix of a global size, and one --index");
  }
  const Communicator& ranks = machine.ranks.all;
  MatrixSource source;
  std::optional<OutputFile> file;
  ranks.agree([&] {
    source = open_matrix(options.matrices.front(), 1, options.files);
    std::error_code ignored;
    if (std::filesystem::equivalent(options.matrices.front(), options.save_matrix, ignored))
      throw InputError("--save-matrix names the matrix's own file");
    if (1.5 * loaded_bytes(matrix_problem(source), ranks.size()) > machine.host_bytes_per_rank)
      throw InputError(source.name + " does not fit in memory");
    if (ranks.rank() == 0) file.emplace(options.save_matrix, Output::matrix, options.force);
  });
  const double start_s = MPI_Wtime();
  const HostMatrix matrix =
      source.load({ranks, Partition::rows, every_two_seconds(progress, source.name)});
  const double load_time_s = MPI_Wtime() - start_s;

  std::string draft;
  ranks.agree([&] { draft = file ? file->start_draft() : ""; });
  write_petsc_binary(matrix, ranks.first_message(draft), options.index_bits.front(), ranks);
  ranks.agree([&] {
    if (file) file->publish_draft();
  });
  std::print(progress, "{}: {} rows, {} nonzeros, loaded in {} s\n", options.save_matrix,
             matrix.rows.global_size(), matrix.nonzeros, figure(load_time_s));
}

}  // namespace twoclock
