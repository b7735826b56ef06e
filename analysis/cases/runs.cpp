#include "analysis/cases/runs.hpp"

#include <algorithm>
#include <filesystem>
#include <format>
#include <ranges>
#include <set>

#include "analysis/output/text_table.hpp"

namespace twoclock {
namespace {

// A machine that was given no name is called after whichever node ran it.
std::string kind_of(const Context& context) {
  const bool is_named =
      context.cpu_model.empty() || std::ranges::any_of(context.command, [](const auto& word) {
        return word.starts_with("--machine");
      });
  const bool is_host_name =
      !context.placement.empty() && context.placement.front().host == context.machine;
  return is_named && !is_host_name ? context.machine
                                   : context.cpu_model + ", " + context.gpu_model.value_or("");
}

// Each run is named by what sets it apart from the others.
void label_runs(std::vector<Run>& runs) {
  std::vector<std::map<std::string, std::string>> facts(runs.size());
  std::ranges::transform(runs, facts.begin(), [&](const Run& run) {
    auto own = facts_of(run.context());
    own["machine"] =
        std::ranges::find_if(
            runs, [&](const Run& first) { return is_same_machine(first.context(), run.context()); })
            ->context()
            .machine;
    return own;
  });
  const std::vector<std::pair<std::string, std::string>> telling{{"machine", ""},
                                                                 {"back end", ""},
                                                                 {"nodes", "n"},
                                                                 {"GPUs", "g"},
                                                                 {"ranks", "r"},
                                                                 {"MPS", ""},
                                                                 {"threads per rank", "t"},
                                                                 {"build commit", ""}};
  const auto distinct = [&] {
    std::set<std::string> labels;
    for (const Run& run : runs) labels.insert(run.label);
    return labels.size();
  };
  for (const auto& [key, unit] : telling) {
    const auto before = distinct();
    const std::vector labels_before(std::from_range, runs | std::views::transform(&Run::label));
    for (std::size_t run = 0; run < runs.size(); ++run) {
      const std::string value = value_of(facts[run], key);
      const std::string word = key == "MPS"    ? (value == "on" ? "MPS" : "")
                               : value.empty() ? ""
                                               : value.substr(0, 16) + unit;
      runs[run].label += (runs[run].label.empty() || word.empty() ? "" : " ") + word;
    }
    if (distinct() > before) continue;
    for (auto [run, label] : std::views::zip(runs, labels_before)) run.label = label;
  }
  const bool tell_by_origin = distinct() < runs.size() || runs.size() == 1;
  for (std::size_t run = 0; tell_by_origin && run < runs.size(); ++run) {
    runs[run].label = runs[run].origin + (runs[run].label.empty() ? "" : " " + runs[run].label);
  }
}

// By their files, or by a folder that holds launches of just one.
void label_logs(std::vector<Run>& runs) {
  const auto name_of_file = [](const Run& run) {
    return std::filesystem::path(run.first_path).filename().string();
  };
  const bool names_differ =
      std::set(std::from_range, runs | std::views::transform(name_of_file)).size() == runs.size();
  for (Run& run : runs) {
    const bool is_alone = std::ranges::count(runs, run.argument, &Run::argument) == 1;
    run.label = is_alone && run.launches.size() > 1 ? run.origin
                : names_differ                      ? name_of_file(run)
                                                    : run.first_path;
    if (run.launches.front()->log->stages.empty() && run.first_path.contains('#'))
      run.label = run.first_path.substr(run.first_path.rfind('#') + 1);
  }
}

}  // namespace

std::string placement_of(const Context& context) {
  return std::format("{}{}{}", context.nodes > 1 ? counted(context.nodes, "node") + ", " : "",
                     context.gpus > 0 ? std::format("{} per GPU", context.ranks_per_gpu.value_or(1))
                                      : "CPU, " + counted(context.ranks, "rank"),
                     context.mps.value_or(false) ? ", MPS" : "");
}

std::string without_format(std::filesystem::path name) {
  static const std::set<std::string> kFormats{".mtx", ".petsc", ".dat", ".bin", ".tar", ".tgz",
                                              ".zip", ".gz",    ".npz", ".rb",  ".rua", ".rsa",
                                              ".ij",  ".bz2",   ".xz",  ".zst"};
  while (kFormats.contains(name.extension())) name.replace_extension();
  return name;
}

bool is_same_machine(const Context& a, const Context& b) { return kind_of(a) == kind_of(b); }

std::map<std::string, std::string> facts_of(const Context& context) {
  const auto count = [](int value) { return value > 0 ? std::to_string(value) : ""; };
  std::map<std::string, std::string> facts{{"machine", context.machine},
                                           {"back end", context.backend},
                                           {"source", context.source},
                                           {"nodes", count(context.nodes)},
                                           {"GPUs", count(context.gpus)},
                                           {"ranks", count(context.ranks)},
                                           {"threads per rank", count(context.threads_per_rank)},
                                           {"MPS", !context.mps   ? ""
                                                   : *context.mps ? "on"
                                                                  : "off"},
                                           {"CPU", context.cpu_model},
                                           {"GPU", context.gpu_model.value_or("")},
                                           {"citation", context.citation.value_or("")}};
  for (const auto& [name, value] : context.versions) facts["version of " + name] = value;
  for (const auto& [name, value] : context.build) facts["build " + name] = value;
  return facts;
}

std::vector<Run> sort_into_runs(const std::vector<Launch>& launches,
                                const std::vector<std::string>& arguments) {
  std::vector<Run> runs;
  std::map<std::pair<std::size_t, std::map<std::string, std::string>>, std::size_t> place;
  for (const Launch& launch : launches) {
    auto facts = facts_of(launch.record.context);
    facts["machine"] = kind_of(launch.record.context);
    // The nodes of a cluster are not all patched on one day.
    facts.erase("version of linux");
    if (const auto& log = launch.record.log) {
      // A log names a node and no more. Those of one program and its options are launches of one
      // run.
      facts["machine"] = log->time_s ? "" : launch.path;
      facts["options"] = listed(log->options | std::views::filter([](const std::string& option) {
                                  return !option.starts_with("-log_view ");
                                }) |
                                std::ranges::to<std::vector>());
      facts["work"] = std::format("{:.2e}", log->flops.value_or(0));
    }
    const auto [known, is_new] = place.emplace(std::pair(launch.argument, facts), runs.size());
    if (is_new) {
      const bool is_first = runs.empty() || runs.back().argument != launch.argument;
      Run& run = runs.emplace_back();
      run.origin = arguments[launch.argument];
      run.argument = launch.argument;
      run.first_path = launch.path;
      if (is_first) run.failed_launches = failed_launches_in(run.origin);
    }
    runs[known->second].launches.push_back(&launch.record);
  }
  label_runs(runs);
  if (std::ranges::all_of(runs, &Run::is_log)) label_logs(runs);
  for (Run& run : runs) {
    Results timed;
    for (const Record* launch : run.launches) {
      for (const Result& result : launch->results) {
        if (result.status == kOk && (result.host_time_s || result.device_time_s || result.logged))
          timed.push_back(&result);
      }
    }
    // A log's sizes come from rounded rates, and differ between launches.
    run.cases =
        run.is_log() ? grouped_across(timed, &CaseKey::problem) : grouped(timed, &Result::key);
  }
  return runs;
}

}  // namespace twoclock
