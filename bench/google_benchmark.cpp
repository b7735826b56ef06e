#include "bench/google_benchmark.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <format>
#include <sstream>

#include "harness/statistics.hpp"
#include "parallel/errors.hpp"

namespace twoclock {
namespace {

using Run = benchmark::BenchmarkReporter::Run;

class Collector final : public benchmark::BenchmarkReporter {
 public:
  Collector() {
    SetOutputStream(&messages);
    SetErrorStream(&messages);
  }
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& more) override { runs.append_range(more); }

  std::vector<Run> runs;
  std::ostringstream messages;
};

template <class Body>
auto* add_benchmark(const std::string& name, const Body& body) {
  return benchmark::RegisterBenchmark(name.c_str(), body)
      ->UseManualTime()
      ->Unit(benchmark::kMicrosecond);
}

std::vector<Run> run_registered(const std::string& filter = ".") {
  Collector collector;
  benchmark::RunSpecifiedBenchmarks(&collector, filter);
  benchmark::ClearRegisteredBenchmarks();
  return collector.runs;
}

void add_counters(Run& run, const Result& result) {
  const auto add = [&](const char* name, std::optional<double> value) {
    if (value) run.counters[name] = *value;
  };
  add("effective_gflops", result.effective_gflops);
  add("achieved_gflops", result.achieved_gflops);
  add("pipelined_gflops", result.pipelined_gflops);
  if (result.host_time_s) add("median_host_time_s", result.host_time_s->median);
  if (result.device_time_s) add("median_device_time_s", result.device_time_s->median);
}

}  // namespace

struct GoogleBenchmark::Runs {
  std::vector<Run> last_round;
  std::vector<Run> concluded;
  std::int64_t cases = 0;
};

GoogleBenchmark::GoogleBenchmark(LibraryOptions options)
    : options_(std::move(options)), runs_(std::make_unique<Runs>()) {
  // These override the BENCHMARK_* variables. A release ignores the flags that it does not know.
  static std::vector<std::string> flags{"twoclock",
                                        "--benchmark_out=",
                                        "--benchmark_list_tests=false",
                                        "--benchmark_repetitions=1",
                                        "--benchmark_min_warmup_time=0",
                                        "--benchmark_dry_run=false",
                                        "--benchmark_enable_random_interleaving=false",
                                        "--benchmark_display_aggregates_only=false",
                                        "--benchmark_report_aggregates_only=false"};
  std::vector<char*> argv(flags.size() + 1);
  std::ranges::transform(flags, argv.begin(), [](std::string& flag) { return flag.data(); });
  int argc = static_cast<int>(flags.size());
  benchmark::Initialize(&argc, argv.data());
}

GoogleBenchmark::~GoogleBenchmark() { benchmark::Shutdown(); }

// The library has no call that only matches names, so each is registered with a body that notes it.
std::set<std::string> GoogleBenchmark::filter(const std::vector<std::string>& names) const {
  std::set<std::string> passed;
  for (const auto& name : names) {
    add_benchmark(name, [&passed, name](benchmark::State& state) {
      passed.insert(name);
      state.SkipWithError("only matching names");
    });
  }
  run_registered(options_.filter);
  if (passed.empty()) {
    throw InputError(std::format(
        "--benchmark_filter={} is not a regular expression that matches a case (see --list)",
        options_.filter));
  }
  return passed;
}

void GoogleBenchmark::sample(const std::string& name, Sampler& sampler, Sampler::Pace pace,
                             double cap_s) {
  std::int64_t round_size = 0;
  const auto add_case = [&] {
    return add_benchmark(name,
                         [&](benchmark::State& state) {
                           // Calibration comes back with a larger count; a repetition with the
                           // same.
                           if (state.max_iterations != round_size) sampler.forget_samples();
                           round_size = state.max_iterations;
                           while (state.KeepRunning())
                             state.SetIterationTime(sampler.take_sample_s());
                         })
        ->Repetitions(options_.repetitions);
  };
  const auto iterations_for = [&](std::int64_t samples) {
    return (samples + options_.repetitions - 1) / options_.repetitions;
  };
  // The library counts only timed seconds, not the barriers and cache flushes between samples.
  const double affordable_s = cap_s / 4 * pace.call_s / pace.wall_s;
  const double least_s = std::min(options_.min_time_s, affordable_s);
  const std::int64_t fewest = iterations_for(kFewestSamples);
  if (static_cast<double>(fewest) * pace.call_s >= least_s) {
    // Calibrating long calls would only throw samples away.
    add_case()->Iterations(fewest);
  } else {
    add_case()->MinTime(least_s);
  }
  const double calibration_s = sampler.wall_s([&] { runs_->last_round = run_registered(); });
  sampler.refine(
      [&](std::int64_t count) {
        add_case()->Iterations(iterations_for(count));
        runs_->last_round = run_registered();
      },
      calibration_s, cap_s);
}

void GoogleBenchmark::conclude(const std::string& name, const Result& result) {
  if (result.status != kOk) {
    const std::string message = std::format("{}: {}", result.status, result.reason.value_or(""));
    add_benchmark(name, [&](benchmark::State& state) { state.SkipWithError(message.c_str()); });
    runs_->last_round = run_registered();
  }
  for (Run& run : runs_->last_round) {
    // These differ from run to run, and would keep the library's compare.py from matching names.
    run.run_name.min_time.clear();
    run.run_name.iterations.clear();
    run.run_name.repetitions.clear();
    run.family_index = runs_->cases;
    if (run.run_type == Run::RT_Iteration) add_counters(run, result);
    runs_->concluded.push_back(run);
  }
  runs_->last_round.clear();
  ++runs_->cases;
}

std::string GoogleBenchmark::report(const std::string& format) const {
  benchmark::JSONReporter json;
  benchmark::ConsoleReporter console(benchmark::ConsoleReporter::OO_None);
  auto& reporter = format == "json" ? static_cast<benchmark::BenchmarkReporter&>(json) : console;
  std::ostringstream out;
  reporter.SetOutputStream(&out);
  reporter.SetErrorStream(&out);
  benchmark::BenchmarkReporter::Context context;
  context.name_field_width = 0;
  for (const Run& run : runs_->concluded) {
    context.name_field_width = std::max(context.name_field_width, run.benchmark_name().size());
  }
  reporter.ReportContext(context);
  reporter.ReportRuns(runs_->concluded);
  reporter.Finalize();
  return out.str();
}

}  // namespace twoclock
