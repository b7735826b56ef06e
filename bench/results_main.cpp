#include <CLI/CLI.hpp>
#include <cstring>
#include <filesystem>
#include <format>
#include <fstream>
#include <iostream>

#include "analysis/comparison/compare.hpp"
#include "analysis/comparison/matching.hpp"
#include "analysis/comparison/sweep_summary.hpp"
#include "analysis/output/text_table.hpp"
#include "analysis/petsc/log_import.hpp"
#include "analysis/report/show.hpp"
#include "harness/output_file.hpp"
#include "harness/record_json.hpp"
#include "parallel/errors.hpp"

namespace twoclock {
namespace {

constexpr int kCrossedThreshold = 1;
constexpr int kBadInput = 2;
constexpr int kInconclusive = 3;

struct Request {
  std::vector<std::string> paths;
  std::string format = "text";
  bool log_view = false;
  bool verbose = false;
  CompareOptions compare;
  std::string json;
  bool force = false;
  std::optional<int> which_log;
  LogFacts facts;
};

int compare(const Request& request) {
  auto launches = load_launches(request.paths);
  for (Launch& launch : launches) add_whole_scatters(launch.record);
  Comparison comparison = compare_runs(sort_into_runs(launches, request.paths), request.compare);
  comparison.document.notes.append_range(caveats_of(launches));
  write_document(std::cout, comparison.document, request.format,
                 request.verbose ? Length::whole : Length::brief);
  if (comparison.outcome == Outcome::passed) return 0;
  return comparison.outcome == Outcome::failed ? kCrossedThreshold : kInconclusive;
}

void import(const Request& request) {
  const std::string& path = request.paths.front();
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError(std::format("{}: {}", path, std::strerror(errno)));
  std::error_code ignored;
  if (std::filesystem::equivalent(path, request.json, ignored))
    throw InputError("--json names the log itself");
  const auto logs = read_petsc_logs(file);
  if (logs.empty())
    throw InputError(std::format(
        "{}: no row of PETSc's -log_view is in this file; it must be plain text", path));
  if (request.which_log ? static_cast<std::size_t>(*request.which_log) > logs.size()
                        : logs.size() > 1) {
    throw InputError(std::format("{} holds {}: choose one with --log", path,
                                 counted(static_cast<std::int64_t>(logs.size()), "log")));
  }
  const PetscLog& log = logs[request.which_log.value_or(1) - 1];
  if (log.events.empty())
    throw InputError(std::format("{}: no row can be read: {}", path, log.unread_rows.front()));
  const Record record = import_log(log, request.facts);
  if (!request.json.empty())
    OutputFile(request.json, Output::result, request.force).replace(record_to_json(record));
  show_launches(std::cout, {{path, 0, record}}, request.format, false);
}

void add_import_options(CLI::App& command, Request& request) {
  LogFacts& facts = request.facts;
  const auto add_amount = [&](const char* name, auto& value, const char* help) {
    command.add_option(name, value, help)->check(CLI::PositiveNumber.description(""));
  };
  command.add_option("--json", request.json, "The result file to write");
  command.add_flag("--force", request.force, "Replace it even if twoclock did not write it")
      ->needs("--json");
  add_amount("--log", request.which_log, "Which log to take, from 1, where the file holds several");
  command.add_option("--machine", facts.machine,
                     "Its name; a known one, such as summit, also gives the GPU");
  add_amount("--nodes", facts.nodes, "Nodes in the run");
  add_amount("--ranks", facts.ranks, "Ranks in the run");
  add_amount("--gpus", facts.gpus, "GPUs in the run");
  command.add_option("--gpu,--gpu-model", facts.gpu_model, "Their model, such as V100");
  add_amount("--peak-gbs", facts.peak_gbs, "One GPU's peak bandwidth, if its model is not known");
  command.add_option("--matrix", facts.matrix, "The matrix's name");
  add_amount("--rows", facts.rows, "Its rows");
  add_amount("--nonzeros", facts.nonzeros, "Its nonzeros");
  command.add_option("--citation", facts.citation, "Where the log is from");
}

int run(int argc, char** argv) {
  Request request;
  CLI::App app("Shows and compares twoclock's results, and imports PETSc's logs.",
               "twoclock-results");
  app.set_version_flag("--version", "twoclock-results " TWOCLOCK_VERSION);
  app.require_subcommand(1);
  app.footer(R"(Examples:
  twoclock-results show run.json
  twoclock-results compare before/ after/ --fail-slower 5%
  twoclock-results best sweep/
  twoclock-results import job.out --machine summit --gpus 6 --json log.json)");
  const auto add_command = [&](const char* name, const char* help, const char* paths) {
    CLI::App* command = app.add_subcommand(name, help);
    command->add_option("paths", request.paths, paths)->required();
    command->add_option("--format", request.format)
        ->transform(CLI::IsMember({"text", "markdown", "csv", "json"}, CLI::ignore_case));
    return command;
  };
  CLI::App* showing = add_command("show", "Print results", "Files or folders");
  showing->add_flag("--log-view", request.log_view, "Also print PETSc's event table");
  CLI::App* comparing =
      add_command("compare", "Set runs beside the first", "Files, or folders of launches");
  comparing->add_option("--per", request.compare.per, "What rates are divided by")
      ->check(CLI::IsMember({"gpu", "node", "run"}));
  comparing->add_flag("--verbose", request.verbose, "Print every table");
  comparing->add_flag("--unlike", request.compare.unlike,
                      "Set unmatched cases side by side in GB/s per GPU");
  comparing
      ->add_option("--fail-slower", request.compare.fail_slower,
                   "Exit with 1 if slower by more than this, such as 5%; with 3 if inconclusive")
      ->transform(CLI::NonNegativeNumber.description(""))
      ->transform([](std::string given) {
        if (given.empty() || given.back() != '%')
          throw CLI::ValidationError("give a percentage, such as 5%");
        given.pop_back();
        return given;
      });
  CLI::App* sweeping = add_command("best", "Name the best placement and transport for each case",
                                   "A sweep's folder");
  CLI::App* importing =
      add_command("import", "Read PETSc's -log_view", "A log, or job output that holds one");
  importing->get_option("paths")->expected(1);
  add_import_options(*importing, request);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadInput;
  }
  if (request.compare.fail_slower) *request.compare.fail_slower /= 100;
  if (request.log_view && request.format != "text")
    throw InputError("--log-view has no effect with --format " + request.format);

  if (*comparing) return compare(request);
  if (*importing) import(request);
  if (*showing)
    show_launches(std::cout, load_launches(request.paths), request.format, request.log_view);
  if (*sweeping) {
    const auto launches = load_launches(request.paths);
    Document summary = summarize_sweep(sort_into_runs(launches, request.paths));
    summary.notes.append_range(caveats_of(launches));
    write_document(std::cout, summary, request.format);
  }
  return 0;
}

}  // namespace
}  // namespace twoclock

int main(int argc, char** argv) {
  try {
    const int status = twoclock::run(argc, argv);
    if (!std::cout.flush()) throw twoclock::InputError("cannot write to standard output");
    return status;
  } catch (const std::exception& error) {
    std::cerr << "twoclock-results: " << error.what() << '\n';
    return twoclock::kBadInput;
  }
}
