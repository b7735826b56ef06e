#pragma once

// Result files, sorted into runs: launches of one build on one set of hardware.

#include <filesystem>
#include <string>
#include <vector>

#include "analysis/cases/cases.hpp"
#include "analysis/cases/launches.hpp"

namespace twoclock {

struct Run {
  std::string label;
  // The path on the command line that it came from, and its place there.
  std::string origin;
  std::size_t argument = 0;
  std::string first_path;
  std::vector<const Record*> launches;
  // Each case that has a time, or each row of a log, with its result in every launch.
  std::vector<Results> cases;
  // A sweep's notes on launches that left no result. The first run of a folder has them all.
  std::vector<std::string> failed_launches;

  const Context& context() const { return launches.front()->context; }
  bool is_log() const { return launches.front()->log.has_value(); }
};

// Launches from different arguments are never one run.
std::vector<Run> sort_into_runs(const std::vector<Launch>& launches,
                                const std::vector<std::string>& arguments);

// GPUs, or CPU nodes. A log can hold stages that ran on the CPU beside others that ran on GPUs.
inline int devices_for(const Result& result, const Context& context) {
  const bool on_host = result.logged && result.flops && result.logged->gpu_flop_percent == 0;
  return on_host ? std::max(context.nodes, 1) : devices_of(context);
}

// One matrix may come as a.mtx, a.tar.gz or a.petsc.
std::string without_format(std::filesystem::path name);

// Such as "2 nodes, 4 per GPU, MPS".
std::string placement_of(const Context& context);

// Nodes of one kind are one machine, unless their runs were given different names.
bool is_same_machine(const Context& a, const Context& b);

// What describes a run, by name, leaving out what changes with every launch.
std::map<std::string, std::string> facts_of(const Context& context);

}  // namespace twoclock
