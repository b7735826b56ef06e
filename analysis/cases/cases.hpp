#pragma once

// Naming and grouping results, all by their key.

#include <algorithm>
#include <format>
#include <functional>
#include <string>
#include <vector>

#include "harness/record.hpp"

namespace twoclock {

using Results = std::vector<const Result*>;

inline std::string halo_name(const CaseKey& key) { return key.halo ? name_of(*key.halo) : ""; }

// With its partition, unless that is the default.
inline std::string problem_name(const CaseKey& key) {
  return key.problem.name + (key.partition == Partition::rows ? "" : "+" + name_of(key.partition));
}

// How it does its work, where an implementation has several ways.
inline std::vector<std::string> variants_of(const CaseKey& key) {
  std::vector<std::string> variants;
  if (key.mat_type) variants.push_back(*key.mat_type);
  if (key.launch == Queueing::graph) variants.push_back(name_of(key.launch));
  if (key.solver) variants.push_back(*key.solver);
  if (key.solve_settings.coarse_placement) variants.push_back(*key.solve_settings.coarse_placement);
  return variants;
}

// Such as "petsc sbaij", or a solver's options.
inline std::string contender_name(const CaseKey& key) {
  std::string name = key.solver ? "\"" + *key.solver + "\"" : key.impl;
  if (key.mat_type) name += " " + *key.mat_type;
  return key.launch == Queueing::graph ? name + " graph" : name;
}

// Such as "VecDot/tuned/n=4096/double/i32/warm".
inline std::string case_name(const CaseKey& key) {
  std::string name = std::format("{}/{}/{}/{}/i{}/{}{}", key.op, key.impl, problem_name(key),
                                 name_of(key.precision), key.index_bits, name_of(key.cache),
                                 key.halo ? "/" + halo_name(key) : "");
  for (const std::string& variant : variants_of(key)) name += "/" + variant;
  return name;
}

// Those that are not the defaults, each after a space.
inline std::string unusual_settings(const CaseKey& key) {
  return std::format("{}{}{}", key.precision == Precision::single ? " single" : "",
                     key.index_bits == 64 ? " i64" : "", key.cache == Cache::cold ? " cold" : "");
}

// For sentences and tables. Only a log's rows have a stage.
inline std::string short_name(const CaseKey& key) {
  if (key.stage) return key.op + (key.stage->empty() ? "" : " in \"" + *key.stage + "\"");
  return std::format("{} {} {}{}", key.op, problem_name(key), contender_name(key),
                     unusual_settings(key));
}

// With all else that sets a case apart.
inline std::string full_name(const CaseKey& key) {
  const SolverKey& solver = key.solve_settings;
  std::string name = short_name(key) + (key.halo == Transport::staged ? " staged" : "");
  if (key.vectors) name += std::format(" k={}", *key.vectors);
  if (solver.levels > 0) name += std::format(" levels={}", solver.levels);
  if (solver.coarse_placement) name += " " + *solver.coarse_placement;
  if (solver.rtol) name += std::format(" rtol={}", *solver.rtol);
  if (key.solver_inputs) name += ", " + *key.solver_inputs;
  return key.petsc_options ? name + " " + *key.petsc_options : name;
}

inline Results measured_cases(const Record& record) {
  Results cases;
  for (const Result& result : record.results) {
    if (result.status == kOk && result.host_time_s && !result.logged) cases.push_back(&result);
  }
  return cases;
}

// The groups come in the order in which their keys first appear.
template <class KeyOf>
std::vector<Results> grouped(const Results& results, const KeyOf& key_of) {
  std::vector<Results> groups;
  std::map<std::decay_t<std::invoke_result_t<KeyOf, const Result&>>, std::size_t> place;
  for (const Result* result : results) {
    const auto [known, is_new] = place.emplace(std::invoke(key_of, *result), groups.size());
    if (is_new) groups.emplace_back();
    groups[known->second].push_back(result);
  }
  return groups;
}

// Groups the cases whose keys differ in these members only.
std::vector<Results> grouped_across(const Results& results, auto... members) {
  return grouped(results, [=](const Result& result) { return result.without(members...); });
}

// Whether some implementation ran with several transports. Otherwise each had its default, and
// cases are alike whatever theirs was.
inline bool transport_varies(const Results& results) {
  std::map<std::string, Transport> first_of;
  return std::ranges::any_of(results, [&](const Result* result) {
    return result->halo &&
           first_of.emplace(result->impl, *result->halo).first->second != result->halo;
  });
}

// GPUs, or nodes on a CPU.
inline int devices_of(const Context& context) {
  return std::max(context.gpus > 0 ? context.gpus : context.nodes, 1);
}

inline std::string value_of(const std::map<std::string, std::string>& values,
                            const std::string& key) {
  const auto found = values.find(key);
  return found == values.end() ? "" : found->second;
}

inline std::optional<double> phase_s(const Result& result, const std::string& phase) {
  return result.phases_s && result.phases_s->contains(phase) ? result.phases_s->at(phase)
                                                             : std::nullopt;
}

}  // namespace twoclock
