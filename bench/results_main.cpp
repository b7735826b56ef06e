#include <CLI/CLI.hpp>
#include <filesystem>
#include <format>
#include <iostream>

#include "analysis/comparison/alternatives.hpp"
#include "analysis/comparison/compare.hpp"
#include "analysis/comparison/log_comparison.hpp"
#include "analysis/comparison/matching.hpp"
#include "analysis/comparison/sweep_summary.hpp"
#include "analysis/findings/findings.hpp"
#include "analysis/output/text_table.hpp"
#include "analysis/report/explanation.hpp"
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
  std::vector<std::string> measured;
  std::string format = "text";
  bool log_view = false;
  bool verbose = false;
  CompareOptions compare;
  std::string json;
  bool force = false;
  std::optional<int> which_log;
  LogFacts facts;
};

// CSV and JSON always hold everything.
Length length_for(const Request& request) {
  const bool is_for_people = request.format == "text" || request.format == "markdown";
  return is_for_people && !request.verbose ? Length::brief : Length::whole;
}

bool is_log(const Launch& launch) { return launch.record.log.has_value(); }

std::vector<Launch> load(const Request& request) {
  auto launches = load_launches(request.paths, request.facts);
  if (!request.which_log) return launches;
  if (*request.which_log > std::ssize(launches))
    throw InputError(
        std::format("{} holds {}", request.paths.front(), counted(std::ssize(launches), "log")));
  return {std::move(launches[*request.which_log - 1])};
}

// One file alone may still hold several runs to compare.
std::vector<Launch> load_runs(const Request& request) {
  auto launches = load(request);
  if (launches.size() == 1) launches = split_by_title(launches.front());
  if (!std::ranges::all_of(launches, is_log)) {
    for (Launch& launch : launches) add_whole_scatters(launch.record);
  }
  return launches;
}

int compare(const Request& request) {
  const auto launches = load_runs(request);
  Comparison comparison =
      compare_runs(sort_into_runs(launches, request.paths), request.compare, length_for(request));
  comparison.document.notes.append_range(caveats_of(launches));
  write_document(std::cout, comparison.document, request.format, length_for(request));
  if (comparison.outcome == Outcome::passed) return 0;
  return comparison.outcome == Outcome::failed ? kCrossedThreshold : kInconclusive;
}

void best(const Request& request) {
  const auto launches = load_runs(request);
  const auto runs = sort_into_runs(launches, request.paths);
  Document summary =
      std::ranges::all_of(launches, is_log) ? best_of_logs(runs) : summarize_sweep(runs);
  summary.notes.append_range(caveats_of(launches));
  write_document(std::cout, summary, request.format);
}

void explain(const Request& request) {
  const auto measured = load_launches(request.measured);
  const auto runs = sort_into_runs(measured, request.measured);
  const auto launches = load(request);
  for (const Launch& launch : launches) {
    if (!is_log(launch))
      throw InputError(launch.path + " is no PETSc log: use show, or give it to --with");
  }
  if (launches.size() > 1 && request.format == "csv")
    throw InputError("CSV holds one log: give one file, and choose among its logs with --log");
  for (const Launch& launch : launches) {
    const Profile profile(launch.record);
    Document explanation = explanation_of(profile, length_for(request));
    if (!runs.empty()) add_alternatives(profile, runs, explanation);
    if (launches.size() > 1)
      explanation.summary.insert(explanation.summary.begin(), "== " + launch.path);
    if (&launch != &launches.front()) std::cout << '\n';
    write_document(std::cout, explanation, request.format, length_for(request));
  }
}

void import(const Request& request) {
  const std::string& path = request.paths.front();
  auto launches = load(request);
  if (launches.size() > 1)
    throw InputError(std::format("{} holds {}: choose one with --log", path,
                                 counted(std::ssize(launches), "log")));
  if (!is_log(launches.front())) throw InputError(path + " is a result file already");
  std::error_code ignored;
  if (std::filesystem::equivalent(path, request.json, ignored))
    throw InputError("--json names the log itself");
  Record& record = launches.front().record;
  derive_findings(record);
  if (!request.json.empty())
    OutputFile(request.json, Output::result, request.force).replace(record_to_json(record));
  show_launches(std::cout, launches, request.format, false);
}

// What a log may not say.
void add_log_options(CLI::App& command, Request& request) {
  LogFacts& facts = request.facts;
  const auto add_amount = [&](const char* name, auto& value, const char* help) {
    command.add_option(name, value, help)->check(CLI::PositiveNumber.description(""));
  };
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
}

int run(int argc, char** argv) {
  Request request;
  CLI::App app("Explains PETSc's logs, and shows and compares them and twoclock's results.",
               "twoclock-results");
  app.set_version_flag("--version", "twoclock-results " TWOCLOCK_VERSION);
  app.require_subcommand(1);
  app.footer(R"(Examples:
  twoclock-results explain job.out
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
  CLI::App* explaining =
      add_command("explain", "Say where a PETSc log's time goes, and what a fix could save",
                  "Logs, or - for standard input");
  explaining
      ->add_option("--with", request.measured,
                   "A result file or folder to set the events against; repeatable")
      ->allow_extra_args(false);
  explaining->add_flag("--verbose", request.verbose, "Print every event and finding");
  add_log_options(*explaining, request);
  CLI::App* showing = add_command("show", "Print results", "Result files, logs or folders");
  showing->add_flag("--log-view", request.log_view, "Also print PETSc's event table");
  CLI::App* comparing = add_command("compare", "Set runs beside the first",
                                    "Result files, logs, or folders of launches");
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
                                   "A sweep's folder, or logs");
  CLI::App* importing =
      add_command("import", "Read PETSc's -log_view", "A log, or job output that holds one");
  importing->get_option("paths")->expected(1);
  importing->add_option("--json", request.json, "The result file to write");
  importing->add_flag("--force", request.force, "Replace it even if twoclock did not write it")
      ->needs("--json");
  importing->add_option("--citation", request.facts.citation, "Where the log is from");
  add_log_options(*importing, request);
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
  if (*sweeping) best(request);
  if (*explaining) explain(request);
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
