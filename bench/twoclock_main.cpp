#include <algorithm>
#include <chrono>
#include <format>
#include <iostream>
#include <ostream>
#include <ranges>

#include "analysis/cases/cases.hpp"
#include "analysis/cases/hardware.hpp"
#include "analysis/cases/rates.hpp"
#include "analysis/output/document.hpp"
#include "analysis/output/text_table.hpp"
#include "analysis/petsc/log_view.hpp"
#include "analysis/report/run_report.hpp"
#include "bench/build_info.hpp"
#include "bench/measure_case.hpp"
#include "bench/measure_ksp.hpp"
#include "bench/outputs.hpp"
#include "bench/problems.hpp"
#include "kernels/implementations/petsc/session.hpp"
#include "kernels/machine/clock_check.hpp"
#include "kernels/machine/limits.hpp"
#include "parallel/errors.hpp"
#include "parallel/launcher.hpp"

namespace twoclock {
namespace {

constexpr int kCheckFailed = 1;
constexpr int kBadInput = 2;
constexpr int kCouldNotTell = 3;
constexpr double kSecondsBetweenProgress = 15;

// Only the first rank speaks.
struct Console {
  explicit Console(bool speaks)
      : out(speaks ? std::cout.rdbuf() : nullptr), progress(speaks ? std::cerr.rdbuf() : nullptr) {}
  std::ostream out;
  std::ostream progress;
};

Context describe_run(const Machine& machine, const Options& options,
                     std::vector<std::string> command) {
  Context context = machine.context;
  if (!options.machine.empty()) context.machine = options.machine;
  if (uses_default_suite(options)) context.suite = kSuiteVersion;
  context.started = std::format(
      "{:%FT%TZ}", std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()));
  command.front() = "twoclock";
  context.command = std::move(command);
  context.versions["twoclock"] = kVersion;
  context.build = build_info();
  return context;
}

std::vector<Case> filtered(std::vector<Case> cases, const GoogleBenchmark& library) {
  std::vector<std::string> names(cases.size());
  std::ranges::transform(cases, names.begin(),
                         [](const Case& planned) { return case_name(planned.result); });
  const auto passed = library.filter(names);
  const auto dropped = [&](const Case& planned) {
    return passed.count(case_name(planned.result)) == 0;
  };
  std::erase_if(cases, dropped);
  return cases;
}

std::optional<Result> run_case(const Case& planned, Problems& problems, const Bench& bench) {
  Result result = planned.result;
  try {
    if (result.status == kOk) result = measure_case(planned, problems.of(planned), bench);
  } catch (const Unsupported& obstacle) {
    withdraw(result, kSkipped, obstacle.what());
  }
  // A suggested solver that ran and diverged has something to say.
  if (planned.is_a_suggestion && result.status == kSkipped &&
      !(result.op == kKsp && result.iterations))
    return std::nullopt;
  bench.library.conclude(case_name(result), result);
  return result;
}

std::string outcome(const Result& result) {
  return result.host_time_s ? duration(result.host_time_s->median)
                            : std::format("{}, {}", result.status, result.reason.value_or(""));
}

int exit_status_of(ClockVerdict verdict) {
  if (verdict == ClockVerdict::right) return 0;
  return verdict == ClockVerdict::wrong ? kCheckFailed : kCouldNotTell;
}

int exit_status_of(const Record& record) {
  for (const Result& result : record.results) {
    if (result.reason && result.reason->starts_with(kUnusedOptions))
      throw InputError(
          std::format("--solver \"{}\": {}", result.solver.value_or(""), *result.reason));
  }
  return std::ranges::contains(record.results, kFailed, &Result::status) ? kCheckFailed : 0;
}

void list_cases(const std::vector<Case>& cases, std::ostream& out) {
  for (const Case& planned : cases) {
    const Result& result = planned.result;
    std::println(out, "{}{}", case_name(result),
                 result.status == kOk ? "" : "  " + outcome(result));
  }
}

int run(const Options& options, const std::vector<std::string>& command, Console& console) {
  Machine machine(options.threads);
  if (options.check_clocks) {
    return exit_status_of(
        check_clocks(*machine.backend, machine.ranks, launch_spin_kernel, console.out));
  }

  if (!options.save_matrix.empty()) {
    save_matrix(options, machine, console.progress);
    return 0;
  }
  if (const auto gpu = find_gpu(machine.context.gpu_model.value_or("")); gpu && !machine.peak_gbs) {
    machine.peak_gbs = gpu->peak_gbs * machine.context.gpus;
  }

  GoogleBenchmark library(options.library);
  const auto cases = filtered(plan_cases(options, machine), library);
  if (options.list) {
    list_cases(cases, console.out);
    return 0;
  }

  Record record;
  record.context = describe_run(machine, options, command);
  Outputs outputs(options, record.context, machine.ranks.all);
  std::optional<PetscSession> petsc;
  const auto needs_petsc = [](const Case& planned) {
    return planned.implementation->make == make_petsc;
  };
  if (std::ranges::any_of(cases, needs_petsc)) {
    const bool gpu_aware =
        !options.halos.empty() && options.halos.front() == Transport::gpu_aware &&
        (options.assume_gpu_aware_mpi || record.context.gpu_aware_mpi.value_or(false));
    petsc.emplace(options.petsc_options, gpu_aware ? Transport::gpu_aware : Transport::staged,
                  machine.ranks.all);
    record.context.versions.merge(petsc->versions());
  }
  Problems problems(cases, options, machine.ranks.all, console.progress);

  const bool prints_table = options.library.format == "table";
  SweepSpace sweep_space(machine);
  const Bench bench{machine, sweep_space, library, measure_limits(sweep_space), options};
  record.limits = bench.limits;
  const auto print_report = [&] {
    if (!prints_table) {
      console.out << library.report(options.library.format);
      return;
    }
    write_document(console.out, report_of(record), "text",
                   options.verbose ? Length::whole : Length::brief);
    if (options.log_view) print_log_view(console.out, record);
  };
  double next_progress_s = 0;
  for (const auto& [number, planned] : std::views::enumerate(cases)) {
    const std::optional<Result> result = run_case(planned, problems, bench);
    if (result) record.results.push_back(*result);
    record.complete = number + 1 == std::ssize(cases);
    try {
      outputs.update(record, library);
    } catch (const InputError&) {
      // The file lacks this case.
      print_report();
      throw;
    }
    if (!result || (!options.verbose && result->status != kFailed && MPI_Wtime() < next_progress_s))
      continue;
    next_progress_s = MPI_Wtime() + kSecondsBetweenProgress;
    std::print(console.progress, "[{}/{}] {}: {}\n", number + 1, cases.size(), case_name(*result),
               outcome(*result));
  }

  print_report();
  if (prints_table)
    std::println(
        console.out, "\nResults are in {}{}", outputs.json_path(),
        options.verbose ? "" : ". `twoclock-results show` prints every table and finding.");
  return exit_status_of(record);
}

}  // namespace
}  // namespace twoclock

// Any other exception aborts the job: unwinding would wait for the other ranks.
// NOLINTNEXTLINE(bugprone-exception-escape)
int main(int argc, char** argv) {
  using namespace twoclock;
  const MpiSession mpi(argc, argv);
  const Communicator ranks = Communicator::world();
  Console console(ranks.rank() == 0);
  int status = kBadInput;
  try {
    std::optional<Options> options;
    ranks.agree([&] {
      if (const auto mismatch = launcher_mismatch(ranks.size())) throw InputError(*mismatch);
      options = parse_options(argc, argv, console.out);
    });
    status = options ? run(*options, {argv, argv + argc}, console) : 0;
  } catch (const InputError& error) {
    std::print(console.progress, "twoclock: {}\n", error.what());
  } catch (const Unsupported& error) {
    std::print(console.progress, "twoclock: {}\n", error.what());
  }
  // A launcher kills the job when the first rank leaves with an error, printed or not.
  const bool output_is_lost = ranks.rank() == 0 && !console.out.flush();
  if (output_is_lost) console.progress << "twoclock: cannot write to standard output\n";
  return ranks.any(output_is_lost) ? kBadInput : status;
}
