#include "analysis/cases/launches.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>
#include <thread>

#include "analysis/cases/cases.hpp"
#include "analysis/petsc/log_lines.hpp"
#include "harness/migration.hpp"
#include "harness/record_json.hpp"
#include "parallel/errors.hpp"

namespace twoclock {
namespace {
namespace fs = std::filesystem;

// With any extension, if that is empty. Nothing unless the path is a folder.
std::vector<std::string> files_under(const std::string& path, std::string_view extension) {
  std::vector<std::string> files;
  std::error_code error;
  if (!fs::is_directory(path, error)) return files;
  for (fs::recursive_directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (name.front() == '.') entry.disable_recursion_pending();
    const bool is_wanted = extension.empty() ? entry->is_regular_file() : name.ends_with(extension);
    if (is_wanted && name != "schema.json" && name.front() != '.') files.push_back(entry->path());
  }
  if (error) throw InputError(std::format("{}: {}", path, error.message()));
  std::ranges::sort(files);
  return files;
}

struct Source {
  std::string path;
  std::size_t argument;
  // It merely lies in a folder, among scripts and matrices.
  bool may_be_anything = false;
  std::vector<Record> records = {};
  std::string error = {};
};

void add_sources(const std::string& path, std::size_t argument, std::vector<Source>& sources) {
  std::error_code ignored;
  if (!fs::is_directory(path, ignored)) return sources.push_back({path, argument});
  const auto results = files_under(path, ".json");
  for (const auto& file : results.empty() ? files_under(path, "") : results)
    sources.push_back({file, argument, results.empty()});
}

// Empty for a binary file in a folder, which may be huge.
std::string content_of(const Source& source) {
  std::ifstream file;
  if (source.path != "-") file.open(source.path, std::ios::binary);
  if (source.path != "-" && !file) throw InputError(std::strerror(errno));
  std::istream& in = source.path == "-" ? std::cin : file;
  std::string start(4096, '\0');
  start.resize(in.read(start.data(), std::ssize(start)).gcount());
  if (source.may_be_anything && (start.contains('\0') || start.starts_with("%%MatrixMarket")))
    return "";
  std::ostringstream content(start, std::ios::ate);
  content << in.rdbuf();
  return std::move(content).str();
}

std::vector<Record> records_in(const Source& source, const LogFacts& facts) {
  const std::string content = content_of(source);
  const bool is_json = source.path.ends_with(".json") ||
                       (content.substr(0, 200).contains("\"schema\"") && !source.may_be_anything);
  if (is_json) return {record_from_json(content)};
  std::vector<Record> records;
  for (const PetscLog& log : read_petsc_logs(content)) {
    if (log.events.empty() && source.may_be_anything) continue;
    if (log.events.empty()) throw InputError("no row can be read: " + log.unread_rows.front());
    records.push_back(import_log(log, facts));
  }
  if (records.empty() && !source.may_be_anything)
    throw InputError(
        "no row of PETSc's -log_view is in this file, and it is not a twoclock result");
  return records;
}

void read_all(std::vector<Source>& sources, const LogFacts& facts) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < sources.size(); index = next++) {
      try {
        sources[index].records = records_in(sources[index], facts);
      } catch (const InputError& error) {
        sources[index].error = error.what();
        next = sources.size();
      }
    }
  };
  constexpr unsigned kMostThreads = 8;
  std::vector<std::jthread> threads(
      std::clamp(std::thread::hardware_concurrency(), 1U, kMostThreads));
  for (auto& thread : threads) thread = std::jthread(work);
}

// As in "24 MPI ranks + 6 GPUs".
int ranks_in_title(const std::string& title) {
  const auto words = words_in(title);
  for (const auto& [word, next] : words | std::views::pairwise) {
    const auto count = amount_in(word);
    if (count && *count < 1e9 &&
        (next == "MPI" || next.starts_with("rank") || next.starts_with("proc")))
      return static_cast<int>(*count);
  }
  return 0;
}

}  // namespace

std::vector<Launch> load_launches(const std::vector<std::string>& paths, const LogFacts& facts) {
  if (std::ranges::count(paths, "-") > 1) throw InputError("standard input can be read only once");
  std::vector<Source> sources;
  for (std::size_t argument = 0; argument < paths.size(); ++argument)
    add_sources(paths[argument], argument, sources);
  read_all(sources, facts);
  std::vector<Launch> launches;
  std::vector<bool> has_launches(paths.size());
  for (Source& source : sources) {
    if (!source.error.empty()) throw InputError(std::format("{}: {}", source.path, source.error));
    for (auto [number, record] : std::views::enumerate(source.records)) {
      launches.push_back(
          {source.path + (source.records.size() > 1 ? std::format("#{}", number + 1) : ""),
           source.argument, std::move(record)});
      has_launches[source.argument] = true;
    }
  }
  for (const auto& [path, has_some] : std::views::zip(paths, has_launches)) {
    if (!has_some) throw InputError(path + ": this folder has no result files, and no logs");
  }
  return launches;
}

std::vector<Launch> split_by_title(const Launch& launch) {
  const Record& whole = launch.record;
  if (!whole.log || !whole.log->stages.empty()) return {launch};
  Results rows;
  for (const Result& row : whole.results) {
    if (row.logged) rows.push_back(&row);
  }
  const auto longest = [](const Results& section) {
    return std::ranges::max(section, {}, [](const Result* row) { return row->logged->time_s; })->op;
  };
  const auto sections = grouped(rows, &Result::stage);
  std::vector<Launch> parts;
  for (const Results& section : sections) {
    if (sections.size() == 1 || longest(section) != longest(sections.front())) return {launch};
    const std::string title = section.front()->stage.value_or("");
    Record& part = parts.emplace_back(launch.path + "#" + title, launch.argument).record;
    part.log = whole.log;
    part.context = whole.context;
    if (const int ranks = ranks_in_title(title); ranks > 0) part.context.ranks = ranks;
    for (const Result* row : section) part.results.push_back(*row);
  }
  return parts;
}

std::vector<std::string> failed_launches_in(const std::string& path) {
  return files_under(path, ".failed");
}

std::vector<std::string> caveats_of(const std::vector<Launch>& launches) {
  std::vector<std::string> caveats;
  for (const Launch& launch : launches) {
    const auto caveat = caveat_of(launch.record);
    if (caveat && !std::ranges::contains(caveats, *caveat)) caveats.push_back(*caveat);
  }
  return caveats;
}

}  // namespace twoclock
