#include "bench/plan.hpp"

#include <algorithm>
#include <filesystem>
#include <format>

#include "analysis/cases/rates.hpp"
#include "bench/fit.hpp"
#include "bench/idle_options.hpp"
#include "bench/variants.hpp"
#include "common/counts.hpp"
#include "parallel/errors.hpp"

namespace twoclock {
namespace {

using Sources = std::vector<ProblemSource>;

using std::ranges::contains;

// How a size is given: for the whole run, or for each of `copies` devices or ranks.
struct Scale {
  std::int64_t copies = 1;
  const char* unit = nullptr;

  ProblemSource vector(std::int64_t size) const {
    return of_part(vector_problem(multiplied_count(size, copies)), std::format("n={}", size));
  }
  ProblemSource matrix(const std::string& argument, const FileOptions& files = {}) const {
    const ProblemSource source = matrix_problem(open_matrix(argument, copies, files));
    return source.matrix.is_file ? source : of_part(source, argument);
  }
  ProblemSource of_part(ProblemSource source, const std::string& part) const {
    if (unit != nullptr) source.part = std::format("{} per {}", part, unit);
    return source;
  }
};

// From launch-bound to several times any cache.
Sources default_problems(const Options& options, const Machine& machine) {
  const int devices = options.suite_devices.value_or(machine.devices);
  const Scale scale{devices, devices == machine.devices ? "device" : nullptr};
  Sources sources;
  for (const int bits : {12, 16, 20, 26}) sources.push_back(scale.vector(1 << bits));
  for (const char* grid : {"poisson27:16", "poisson7:64", "poisson27:128"})
    sources.push_back(scale.matrix(grid));
  for (const int bits : {4, 10, 14, 18}) sources.push_back(message_problem(1 << bits));
  return sources;
}

Sources given_problems(const Options& options, const Machine& machine) {
  const Scale scale = options.size_per == "rank"  ? Scale{machine.ranks.all.size(), "rank"}
                      : options.size_per == "gpu" ? Scale{machine.devices, "device"}
                                                  : Scale{};
  Sources sources;
  machine.ranks.all.agree([&] {
    for (const auto& argument : options.matrices) {
      MatrixSource& matrix = sources.emplace_back(scale.matrix(argument, options.files)).matrix;
      const auto has_its_name = [&](const std::string& other) {
        return std::filesystem::path(other).filename() == matrix.name;
      };
      if (std::ranges::count_if(options.matrices, has_its_name) > 1) matrix.name = argument;
    }
  });

  // A matrix brings its vectors' size.
  std::vector<std::int64_t> rows;
  for (const ProblemSource& source : options.sizes.empty() ? sources : Sources{}) {
    const auto size = static_cast<std::int64_t>(std::min(source.matrix.shape.rows, kLargestCount));
    if (!contains(rows, size)) sources.push_back(vector_problem(rows.emplace_back(size)));
  }
  for (const auto size : options.sizes) sources.push_back(scale.vector(size));
  // --n serves a VecScatter that was given nothing else.
  const bool sizes_are_messages = options.messages.empty() && options.matrices.empty() &&
                                  contains(options.operations, "VecScatter");
  for (const auto size : sizes_are_messages ? options.sizes : options.messages)
    sources.push_back(message_problem(size));
  return sources;
}

bool can_share_memory(const Context& context) { return !backend_is_gpu() && context.nodes == 1; }

// Staging is safe with any MPI. A CPU code makes no copies, and any MPI takes its pointers.
Transport default_transport(const Implementation& implementation, const Context& context) {
  if (backend_is_gpu()) return Transport::staged;
  return implementation.prefers_shared_memory && can_share_memory(context)
             ? Transport::shared_memory
             : Transport::mpi;
}

Obstacle transport_obstacle(const Result& result, const Options& options, const Context& context) {
  if (result.halo == Transport::shared_memory && !can_share_memory(context))
    return "only CPU ranks of one node can share memory";
  if (result.halo != Transport::gpu_aware || options.assume_gpu_aware_mpi) return std::nullopt;
  if (!context.gpu_aware_mpi)
    return "this MPI does not say whether it takes device pointers; if it does, pass "
           "--assume-gpu-aware-mpi";
  if (!*context.gpu_aware_mpi) return "this MPI is not GPU-aware, or has that switched off";
  return std::nullopt;
}

// Every combination of the settings that are given as lists.
std::vector<Result> settings_for(ProblemKind kind, const Options& options) {
  std::vector<Result> all(1);
  const auto vary = [&](auto field, const auto& values) {
    std::vector<Result> varied;
    for (const Result& result : all) {
      for (const auto& value : values) varied.emplace_back(result).*field = value;
    }
    all = varied;
  };
  vary(&Result::precision, options.precisions);
  vary(&Result::index_bits, options.index_bits);
  vary(&Result::cache, options.caches);
  if (kind != ProblemKind::vector && !options.halos.empty()) vary(&Result::halo, options.halos);
  return all;
}

class Planner {
 public:
  Planner(const Options& options, const Machine& machine)
      : options_(options), machine_(machine), given_(given_problems(options, machine)) {}

  std::vector<Case> plan() {
    for (const ProblemSource& source : given_) add_problem(source, false);
    for (const ProblemSource& source : default_problems(options_, machine_))
      add_problem(source, true);
    refuse_idle_options(options_, cases_);
    settle_obstacles();
    std::erase_if(cases_,
                  [](const Case& one) { return one.is_a_suggestion && one.result.status != kOk; });
    return std::move(cases_);
  }

 private:
  // An operation that the user named but gave no size for runs on the default ones.
  bool runs_on(const OperationKind& operation, const ProblemSource& source, bool is_default) const {
    const bool named = contains(options_.operations, operation.name);
    if (!contains(operation.works_on, source.kind) ||
        !(named || (options_.operations.empty() && operation.runs_by_default)))
      return false;
    if (!is_default) return true;
    const bool has_given = std::ranges::any_of(
        given_, [&](const auto& given) { return contains(operation.works_on, given.kind); });
    return (given_.empty() || (named && !has_given)) &&
           (operation.suits_default == nullptr || operation.suits_default(source));
  }

  // An operation that one implementation has alone shows as skipped in the others only if it was
  // named and would not run at all.
  bool runs_in(const OperationKind& operation, const Implementation& implementation) const {
    const auto& named = options_.implementations;
    const Implementation* owner = owner_of(operation);
    const bool is_implied = owner == &implementation ||
                            (implementation.make == make_petsc && !options_.mat_types.empty() &&
                             operation.footprint.matrices > 0);
    if (named.empty() ? !implementation.runs_by_default && !is_implied
                      : !contains(named, implementation.name))
      return false;
    if (owner == nullptr || owner == &implementation) return true;
    return contains(options_.operations, operation.name) && !named.empty() &&
           !contains(named, owner->name);
  }

  void add_problem(ProblemSource source, bool is_default) {
    for (const Partition partition :
         source.kind == ProblemKind::matrix ? options_.partitions : std::vector{Partition::rows}) {
      source.partition = partition;
      const auto shared = std::make_shared<const ProblemSource>(source);
      for (const OperationKind& operation : operations()) {
        if (runs_on(operation, source, is_default)) add_cases(operation, shared, is_default);
      }
    }
  }

  void add_cases(const OperationKind& operation, const std::shared_ptr<const ProblemSource>& source,
                 bool is_default) {
    for (Result result : settings_for(source->kind, options_)) {
      result.op = operation.name;
      result.partition = source->partition;
      result.problem.name = source->matrix.name;
      result.problem_facts.part = source->part;
      result.problem.rows =
          static_cast<std::int64_t>(std::min(source->matrix.shape.rows, kLargestCount));
      for (const Implementation& implementation : implementations()) {
        if (!runs_in(operation, implementation)) continue;
        result.impl = implementation.name;
        Case planned{&operation, &implementation, source, result};
        choose_transport(planned);
        planned.is_from_suite = is_default;
        planned.parameters = options_.parameters;
        if (implementation.make == make_petsc && !options_.petsc_options.empty())
          planned.result.petsc_options = options_.petsc_options;
        cases_.append_range(variants_of(planned, options_));
      }
    }
  }

  // A case without a halo still has sums, which go the way of the first --halo.
  void choose_transport(Case& planned) const {
    const auto& given = options_.halos;
    planned.may_change_transport = given.empty();
    planned.transport = given.empty() ? default_transport(*planned.implementation, machine_.context)
                                      : planned.result.halo.value_or(given.front());
    if (planned.source->kind != ProblemKind::vector) {
      planned.result.halo = planned.transport;
    } else if (backend_is_gpu()) {
      planned.transport = Transport::staged;
    }
  }

  void settle_obstacles() {
    // All files are read before the first case.
    std::map<const ProblemSource*, double> file_bytes;
    double all_file_bytes = 0;
    for (const Case& planned : cases_) {
      const double bytes = loaded_bytes(*planned.source, machine_.ranks.all.size());
      if (planned.source->matrix.is_file && file_bytes.emplace(planned.source.get(), bytes).second)
        all_file_bytes += bytes;
    }
    for (Case& planned : cases_) {
      auto obstacle = misfit(planned, options_.parameters, machine_,
                             all_file_bytes - file_bytes[planned.source.get()]);
      // A size that the user gave is refused if it does not fit, except for a solver that only came
      // along.
      const bool is_asked_for =
          !planned.is_from_suite &&
          (!planned.operation->is_solver || contains(options_.operations, planned.operation->name));
      if (obstacle && is_asked_for) throw InputError(*obstacle);
      if (!obstacle)
        obstacle =
            obstacle_in(*planned.implementation, *planned.operation, planned.settings(machine_));
      if (!obstacle) obstacle = transport_obstacle(planned.result, options_, machine_.context);
      if (planned.source->partition == Partition::boxes && !planned.source->matrix.grid)
        obstacle = kBoxesNeedAGrid;
      if (obstacle) withdraw(planned.result, kSkipped, *obstacle);
    }
  }

  const Options& options_;
  const Machine& machine_;
  Sources given_;
  std::vector<Case> cases_;
};

}  // namespace

bool uses_default_suite(const Options& options) {
  return options.sizes.empty() && options.messages.empty() && options.matrices.empty();
}

std::vector<Case> plan_cases(const Options& options, const Machine& machine) {
  return Planner(options, machine).plan();
}

}  // namespace twoclock
