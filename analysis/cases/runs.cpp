#include "analysis/cases/runs.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <filesystem>
#include <format>
#include <fstream>
#include <set>
#include <sstream>
#include <thread>

#include "analysis/output/text_table.hpp"
#include "harness/migration.hpp"
#include "harness/record_json.hpp"
#include "parallel/errors.hpp"

namespace twoclock {
namespace {
namespace fs = std::filesystem;

std::vector<std::string> files_under(const std::string& folder, const char* extension) {
  std::vector<std::string> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (entry->path().extension() == extension && name != "schema.json" && name.front() != '.')
      files.push_back(entry->path());
  }
  if (error) throw InputError(std::format("{}: {}", folder, error.message()));
  std::ranges::sort(files);
  return files;
}

bool is_folder(const std::string& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

std::vector<std::string> files_in(const std::string& path) {
  if (!is_folder(path)) return {path};
  auto files = files_under(path, ".json");
  if (files.empty()) throw InputError(std::format("{}: this folder has no result files", path));
  return files;
}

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

Record read_record(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError(std::strerror(errno));
  std::ostringstream content;
  content << file.rdbuf();
  return record_from_json(content.str());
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
    const auto labels_before = runs;
    for (std::size_t run = 0; run < runs.size(); ++run) {
      const std::string value = value_of(facts[run], key);
      const std::string word = key == "MPS"    ? (value == "on" ? "MPS" : "")
                               : value.empty() ? ""
                                               : value.substr(0, 16) + unit;
      runs[run].label += (runs[run].label.empty() || word.empty() ? "" : " ") + word;
    }
    if (distinct() == before) runs = labels_before;
  }
  const bool tell_by_origin = distinct() < runs.size() || runs.size() == 1;
  for (std::size_t run = 0; tell_by_origin && run < runs.size(); ++run) {
    runs[run].label = runs[run].origin + (runs[run].label.empty() ? "" : " " + runs[run].label);
  }
}

}  // namespace

std::vector<Launch> load_launches(const std::vector<std::string>& paths) {
  std::vector<Launch> launches;
  for (std::size_t argument = 0; argument < paths.size(); ++argument) {
    for (const auto& file : files_in(paths[argument])) launches.push_back({file, argument, {}});
  }
  std::vector<std::string> errors(launches.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < launches.size(); index = next++) {
      try {
        launches[index].record = read_record(launches[index].path);
      } catch (const InputError& error) {
        errors[index] = std::format("{}: {}", launches[index].path, error.what());
        next = launches.size();
      }
    }
  };
  constexpr unsigned kMostThreads = 8;
  std::vector<std::jthread> threads(
      std::clamp(std::thread::hardware_concurrency(), 1U, kMostThreads));
  for (auto& thread : threads) thread = std::jthread(work);
  threads.clear();
  for (const auto& error : errors) {
    if (!error.empty()) throw InputError(error);
  }
  return launches;
}

std::vector<std::string> caveats_of(const std::vector<Launch>& launches) {
  std::vector<std::string> caveats;
  for (const Launch& launch : launches) {
    const auto caveat = caveat_of(launch.record);
    if (caveat && !std::ranges::contains(caveats, *caveat)) caveats.push_back(*caveat);
  }
  return caveats;
}

std::string placement_of(const Context& context) {
  return std::format("{}{}{}", context.nodes > 1 ? counted(context.nodes, "node") + ", " : "",
                     context.gpus > 0 ? std::format("{} per GPU", context.ranks_per_gpu.value_or(1))
                                      : "CPU, " + counted(context.ranks, "rank"),
                     context.mps.value_or(false) ? ", MPS" : "");
}

std::string without_format(std::filesystem::path name) {
  static const std::set<std::string> kFormats{".mtx", ".petsc", ".dat", ".bin", ".tar", ".tgz",
                                              ".zip", ".gz",    ".bz2", ".xz",  ".zst"};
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
    const auto [known, is_new] = place.emplace(std::pair(launch.argument, facts), runs.size());
    if (is_new) {
      const bool is_first = runs.empty() || runs.back().argument != launch.argument;
      Run& run = runs.emplace_back();
      run.origin = arguments[launch.argument];
      run.argument = launch.argument;
      if (is_first && is_folder(run.origin))
        run.failed_launches = files_under(run.origin, ".failed");
    }
    runs[known->second].launches.push_back(&launch.record);
  }
  label_runs(runs);
  for (Run& run : runs) {
    Results timed;
    for (const Record* launch : run.launches) {
      for (const Result& result : launch->results) {
        if (result.status == kOk && (result.host_time_s || result.device_time_s))
          timed.push_back(&result);
      }
    }
    run.cases = grouped(timed, &Result::key);
  }
  return runs;
}

}  // namespace twoclock
