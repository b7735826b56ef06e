#include "bench/plan.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <limits>

#include "analysis/rates.hpp"
#include "analysis/text_table.hpp"
#include "parallel/errors.hpp"

namespace twoclock {
namespace {

// A default that does not fit is skipped; a size that the user gave is refused.
struct Planned {
  ProblemSource source;
  bool is_default;
};

template <class Container, class Value>
bool contains(const Container& values, const Value& value) {
  return std::find(values.begin(), values.end(), value) != values.end();
}

// Sizes are per device, from launch-bound to several times any cache.
std::vector<ProblemSource> default_problems(ProblemKind kind, std::int64_t devices) {
  const auto grid = [&](const char* generator, int side) {
    const auto size = devices == 1 ? text(side) : text(side, "x", side, "x", side * devices);
    return matrix_problem(open_matrix(text(generator, ":", size)));
  };
  switch (kind) {
    case ProblemKind::vector:
      return {vector_problem(devices << 12), vector_problem(devices << 16),
              vector_problem(devices << 20), vector_problem(devices << 26)};
    case ProblemKind::message:
      return {message_problem(16), message_problem(1 << 10), message_problem(1 << 14),
              message_problem(1 << 18)};
    case ProblemKind::matrix:
      return {grid("poisson27", 16), grid("poisson7", 64), grid("poisson27", 128)};
  }
  return {};
}

std::vector<Planned> plan_problems(const Options& options, const Machine& machine) {
  std::vector<MatrixSource> matrices;
  machine.ranks.all.agree([&] {
    for (const auto& argument : options.matrices) matrices.push_back(open_matrix(argument));
  });
  for (std::size_t index = 0; index < matrices.size(); ++index) {
    const auto same_name = [&](const std::string& other) {
      return std::filesystem::path(other).filename() == matrices[index].name;
    };
    if (std::count_if(options.matrices.begin(), options.matrices.end(), same_name) > 1) {
      matrices[index].name = options.matrices[index];
    }
  }

  // A matrix brings its vectors' size; --n serves a VecScatter that was given nothing else.
  auto sizes = options.sizes;
  for (const auto& matrix : matrices) {
    const auto rows = static_cast<std::int64_t>(std::min(matrix.shape.rows, 9e18));
    if (options.sizes.empty() && !contains(sizes, rows)) sizes.push_back(rows);
  }
  const bool sizes_are_messages =
      options.messages.empty() && matrices.empty() && contains(options.operations, "VecScatter");

  std::vector<Planned> problems;
  problems.reserve(matrices.size() + sizes.size());
  for (const auto& matrix : matrices) problems.push_back({matrix_problem(matrix), false});
  for (const auto size : sizes) problems.push_back({vector_problem(size), false});
  for (const auto size : sizes_are_messages ? sizes : options.messages)
    problems.push_back({message_problem(size), false});
  return problems;
}

// An operation that the user named but gave no size for runs on the default ones.
std::vector<std::pair<Planned, std::vector<const OperationKind*>>> pair_up(const Options& options,
                                                                           const Machine& machine) {
  const auto given = plan_problems(options, machine);
  const auto has_given_problem = [&](const OperationKind& operation) {
    return std::any_of(given.begin(), given.end(), [&](const Planned& problem) {
      return contains(operation.works_on, problem.source.kind);
    });
  };
  auto problems = given;
  for (const auto kind : {ProblemKind::vector, ProblemKind::matrix, ProblemKind::message}) {
    const int devices = options.suite_devices.value_or(machine.devices);
    const auto parts = default_problems(kind, 1);
    auto part = parts.begin();
    for (auto& source : default_problems(kind, devices)) {
      if (devices == machine.devices) source.part = part++->name + " per device";
      problems.push_back({std::move(source), true});
    }
  }

  std::vector<std::pair<Planned, std::vector<const OperationKind*>>> pairs;
  for (const Planned& problem : problems) {
    auto& chosen = pairs.emplace_back(problem, 0).second;
    for (const OperationKind& operation : operations()) {
      const bool named = contains(options.operations, operation.name);
      const bool wanted = named || (options.operations.empty() && operation.runs_by_default);
      if (problem.is_default && operation.suits_default != nullptr &&
          !operation.suits_default(problem.source))
        continue;
      const bool on_defaults = given.empty() || (named && !has_given_problem(operation));
      if (wanted && contains(operation.works_on, problem.source.kind) &&
          (on_defaults || !problem.is_default)) {
        chosen.push_back(&operation);
      }
    }
  }
  return pairs;
}

std::optional<std::string> misfit(const Case& planned, const Parameters& parameters,
                                  const Machine& machine) {
  const ProblemSource& source = *planned.source;
  const double share = source.kind == ProblemKind::message ? 1 : 1.0 / machine.ranks.all.size();
  const double entries = std::ceil(share * std::max(source.shape.rows, source.shape.columns));
  const double nonzeros = std::ceil(share * source.shape.nonzeros);
  const double most = std::max(entries * (source.kind == ProblemKind::message ? 2 : 1), nonzeros);
  if (planned.result.index_bits == 32 && most > std::numeric_limits<std::int32_t>::max()) {
    return text(source.name, " gives a rank ", figure(most),
                nonzeros > entries ? " nonzeros" : " entries",
                ", too many for 32-bit indices: use --index 64 or more ranks");
  }

  const double scalar = planned.result.precision == "double" ? sizeof(double) : sizeof(float);
  const double index = planned.result.index_bits / 8.0;
  const Footprint& footprint = planned.operation->footprint;
  const double csr = footprint.matrices * (nonzeros * (scalar + index) + 2 * entries * index);
  const double vectors = footprint.vectors + (footprint.has_basis ? parameters.vectors : 0);
  const double device_bytes = vectors * entries * scalar + csr;
  // The loaded problem stays for the checks; the blocks and a tuned layout pass through on their
  // way.
  const double loaded = source.kind == ProblemKind::vector ? 0 : 16 * nonzeros + 40 * entries;
  const double host_bytes = loaded + 2 * csr + (backend_is_gpu() ? 0 : device_bytes);
  const auto too_much = [&](double bytes, double free_bytes, const char* memory) {
    return text(source.name, " needs ", figure(1e-9 * bytes), " GB of ", memory,
                " for each rank, which has ", figure(1e-9 * free_bytes), " GB");
  };
  if (host_bytes > 0.95 * machine.host_bytes_per_rank)
    return too_much(host_bytes, machine.host_bytes_per_rank, "memory");
  if (device_bytes > 0.95 * machine.device_bytes_per_rank)
    return too_much(device_bytes, machine.device_bytes_per_rank, "GPU memory");
  return std::nullopt;
}

std::optional<std::string> transport_obstacle(const Result& result, const Options& options,
                                              const Context& context) {
  if (result.halo != "gpu-aware" || !backend_is_gpu() || options.assume_gpu_aware_mpi)
    return std::nullopt;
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
  // A CPU code makes no copies, and any MPI takes its pointers.
  const std::vector<std::string> safe_halo{backend_is_gpu() ? "staged" : "gpu-aware"};
  if (kind != ProblemKind::vector)
    vary(&Result::halo, options.halos.empty() ? safe_halo : options.halos);
  return all;
}

bool is_chosen(const Implementation& implementation, const Options& options) {
  return options.implementations.empty() ? implementation.runs_by_default
                                         : contains(options.implementations, implementation.name);
}

void settle_obstacles(Case& planned, bool is_default, const Options& options,
                      const Machine& machine) {
  if (const auto reason = misfit(planned, options.parameters, machine)) {
    if (!is_default) throw InputError(*reason);
    withdraw(planned.result, kSkipped, *reason);
  } else if (const auto obstacle = transport_obstacle(planned.result, options, machine.context)) {
    withdraw(planned.result, kSkipped, *obstacle);
  }
}

}  // namespace

bool uses_default_suite(const Options& options) {
  return options.sizes.empty() && options.messages.empty() && options.matrices.empty();
}

std::vector<Case> plan_cases(const Options& options, const Machine& machine) {
  std::vector<Case> cases;
  for (const auto& [problem, chosen] : pair_up(options, machine)) {
    const auto source = std::make_shared<const ProblemSource>(problem.source);
    for (const OperationKind* operation : chosen) {
      for (Result result : settings_for(source->kind, options)) {
        result.op = operation->name;
        result.partition = options.partition;
        result.problem.name = source->name;
        result.problem.part = source->part;
        for (const Implementation& implementation : implementations()) {
          if (!is_chosen(implementation, options)) continue;
          result.impl = implementation.name;
          Case& planned = cases.emplace_back(Case{operation, &implementation, source, result});
          settle_obstacles(planned, problem.is_default, options, machine);
          planned.result.problem.rows = static_cast<std::int64_t>(source->shape.rows);
        }
      }
    }
  }
  return cases;
}

}  // namespace twoclock
