#include "bench/outputs.hpp"

#include <unistd.h>

#include <format>
#include <regex>

#include "analysis/cases/gains.hpp"
#include "analysis/findings/findings.hpp"
#include "harness/host.hpp"
#include "parallel/errors.hpp"

namespace twoclock {
namespace {

// Two runs that start in the same second differ in their process or their host.
std::string unique_name(const Context& context) {
  const auto machine =
      std::regex_replace(context.machine.substr(0, 40), std::regex("[^A-Za-z0-9_.-]"), "_");
  const auto time = std::regex_replace(context.started, std::regex("[-:]"), "");
  const auto origin =
      std::hash<std::string>()(std::format("{} {} {}", host_name(), getpid(), MPI_Wtime()));
  return std::format("twoclock-{}-{}-{}r-{}-{:x}.json", machine, context.backend, context.ranks,
                     time, origin % 0x1000000);
}

void refuse_same_file(const std::string& output, const std::string& other) {
  std::error_code ignored;
  const auto resolved = [&](const std::string& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
  };
  if (!other.empty() && resolved(output) == resolved(other)) {
    throw InputError(std::format("cannot write {}: another option names the same file", output));
  }
}

}  // namespace

Outputs::Outputs(const Options& options, const Context& context, Communicator ranks)
    : ranks_(std::move(ranks)),
      json_path_(options.json.empty() ? unique_name(context) : options.json),
      library_format_(options.library.out_format) {
  ranks_.agree([&] {
    if (ranks_.rank() != 0) return;
    refuse_same_file(json_path_, options.library.out);
    for (const auto& matrix : options.matrices) {
      refuse_same_file(json_path_, matrix);
      refuse_same_file(matrix, options.library.out);
    }
    json_.emplace(json_path_, Output::result, options.force);
    if (!options.library.out.empty())
      library_report_.emplace(options.library.out, Output::benchmark_report, options.force);
  });
}

void Outputs::update(Record& record, const GoogleBenchmark& library) {
  ranks_.agree([&] {
    if (!json_) return;
    derive_gains(record.results);
    derive_findings(record);
    const auto write = record.complete ? &OutputFile::replace : &OutputFile::keep_unfinished;
    std::invoke(write, *json_, writer_.json(record));
    if (library_report_) std::invoke(write, *library_report_, library.report(library_format_));
  });
}

}  // namespace twoclock
