#include "bench/idle_options.hpp"

#include <algorithm>
#include <format>

#include "parallel/errors.hpp"

namespace twoclock {
namespace {

void require(const Options& options, const std::string& name, bool has_effect, const char* why) {
  if (options.given.contains(name) && !has_effect)
    throw InputError(std::format("{} has no effect {}", name, why));
}

// `mode` takes the place of a run.
void allow_only(const Options& options, const std::string& mode,
                const std::set<std::string>& allowed) {
  for (const std::string& name : options.given) {
    if (options.given.contains(mode) && name != mode && !allowed.contains(name))
      throw InputError(std::format("{} has no effect with {}", name, mode));
  }
}

}  // namespace

void refuse_clashing_options(const Options& options) {
  const auto has = [&](const char* name) { return options.given.contains(name); };
  allow_only(options, "--check-clocks", {"--threads"});
  allow_only(options, "--save-matrix",
             {"--matrix", "--index", "--threads", "--force", "--scalars", "--triangle"});
  require(options, "--force", has("--json") || has("--benchmark_out") || has("--save-matrix"),
          "without a file's name");
  require(options, "--benchmark_out_format", has("--benchmark_out"), "without --benchmark_out");
  require(options, "--log-view", !has("--benchmark_format"), "with --benchmark_format");
  require(options, "--coarse-placement", has("--coarse-ranks"), "without --coarse-ranks");
  require(options, "--cache", !std::ranges::contains(options.operations, kKsp), "on KSP");
  require(options, "--coarse-ranks", options.parameters.levels != 1, "with one level");
  require(options, "--assume-gpu-aware-mpi",
          std::ranges::contains(options.halos, Transport::gpu_aware) ||
              std::ranges::contains(options.halos, Transport::mpi),
          "without --halo gpu-aware");
}

void refuse_idle_options(const Options& options, const std::vector<Case>& cases) {
  const auto needs = [&](const char* name, const char* why, const auto& takes_it) {
    require(options, name, std::ranges::any_of(cases, takes_it), why);
  };
  needs("--vectors", "without --op VecMDot or VecMAXPY",
        [](const Case& one) { return one.operation->footprint.has_basis; });
  needs("--rtol", "without a solver", [](const Case& one) { return one.operation->is_solver; });
  needs("--iterations", "without a solver other than KSP",
        [](const Case& one) { return one.operation->is_solver && one.result.op != kKsp; });
  for (const char* name : {"--solver", "--rhs", "--near-null-space"})
    needs(name, "without --op KSP", [](const Case& one) { return one.result.solver.has_value(); });
  needs("--mat-type", "without a matrix for --impl petsc", [](const Case& one) {
    return one.implementation->make == make_petsc && one.operation->footprint.matrices > 0;
  });
  needs("--vendor-format", "without a matrix for --impl vendor", [](const Case& one) {
    return one.implementation->make == make_vendor && one.operation->footprint.matrices > 0;
  });
  needs("--block-size", "without --op KSP, or PETSc's baij or sbaij", [](const Case& one) {
    return one.result.solver ||
           (one.result.mat_type.value_or("") + one.result.petsc_options.value_or(""))
               .contains("baij");
  });
  needs("--launch", "without CGFused", [](const Case& one) { return one.result.op == "CGFused"; });
  for (const char* name : {"--levels", "--coarse-ranks"})
    needs(name, "without --op MG", [](const Case& one) { return one.result.op == "MG"; });
  needs("--petsc-options", "without --impl petsc",
        [](const Case& one) { return one.implementation->make == make_petsc; });
  needs("--n", "on these operations: give them a --matrix", [&](const Case& one) {
    return !one.is_from_suite && one.source->kind != ProblemKind::matrix &&
           (one.source->kind == ProblemKind::vector || options.messages.empty());
  });
  needs("--message", "without VecScatter",
        [](const Case& one) { return one.source->kind == ProblemKind::message; });
  // Without --n, a matrix gives the vectors their size.
  needs("--matrix", "on these operations, whose size is that of --n", [&](const Case& one) {
    return one.source->kind == ProblemKind::matrix ||
           (one.source->kind == ProblemKind::vector && options.sizes.empty());
  });
  needs("--triangle", "without a PETSc file",
        [](const Case& one) { return one.source->matrix.is_petsc_binary; });
  needs("--scalars", "without a PETSc file", [&](const Case& one) {
    return one.source->matrix.is_petsc_binary || !options.rhs.empty() ||
           !options.near_null_space.empty();
  });
  needs("--partition", "without an operation on a matrix",
        [](const Case& one) { return one.source->kind == ProblemKind::matrix; });
  needs("--halo", "on these operations: dots and norms take one transport, and the rest none",
        [&](const Case& one) {
          const bool sums = one.result.op == kVecDot.name || one.result.op == kVecNorm.name;
          return one.result.halo || (sums && options.halos.size() == 1);
        });
  needs("--size-per", "without --n or a generator", [&](const Case& one) {
    const bool is_scaled = one.source->part || one.source->kind == ProblemKind::vector;
    return options.size_per == "run" || (!one.is_from_suite && is_scaled);
  });
  needs("--suite-devices", "where all sizes are given",
        [&](const Case& one) { return one.is_from_suite || options.in_sweep; });
}

}  // namespace twoclock
