#pragma once

#include "analysis/cases/cases.hpp"
#include "analysis/output/document.hpp"

namespace twoclock {

// Says which case a row is, for scripts that read CSV or JSON.
inline Row key_fields(const CaseKey& key) {
  return {{"op", "", key.op},
          {"impl", "", key.impl},
          {"problem", "", key.problem.name},
          {"content", "", key.problem.content.value_or("")},
          {"precision", "", name_of(key.precision)},
          {"index_bits", "", key.index_bits},
          {"cache", "", name_of(key.cache)},
          {"halo", "", halo_name(key)},
          {"mat_type", "", key.mat_type.value_or("")},
          {"launch", "", name_of(key.launch)},
          {"solver", "", key.solver.value_or("")}};
}

// Starts the rows of one launch's tables.
class CaseNames {
 public:
  explicit CaseNames(const Results& results) : with_transport_(transport_varies(results)) {}

  // The transport is named only where it tells cases apart.
  Row work(const CaseKey& key) const {
    const std::string transport = with_transport_ && key.halo ? " " + halo_name(key) : "";
    const auto& coarse = key.solve_settings.coarse_placement;
    const std::string placement = coarse ? " " + *coarse : "";
    return joined(
        key_fields(key),
        {{"", "operation", key.op},
         {"", "problem", problem_name(key) + unusual_settings(key) + transport + placement}});
  }
  Row operator()(const CaseKey& key, const Row& figures) const {
    return joined(joined(work(key), {{"", "impl", contender_name(key)}}), figures);
  }

  // Each group is the same work, done by several implementations.
  std::vector<Results> by_work(const Results& results) const {
    return grouped(results, [&](const Result& result) {
      return with_transport_ ? result.work() : result.work().without(&CaseKey::halo);
    });
  }

 private:
  bool with_transport_;
};

}  // namespace twoclock
