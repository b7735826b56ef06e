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
          {"halo", "", halo_name(key)}};
}

// Starts the rows of one launch's tables.
class CaseNames {
 public:
  explicit CaseNames(const Results& results) : with_transport_(transport_varies(results)) {}

  // The transport is named only where it tells cases apart.
  Row work(const CaseKey& key) const {
    const std::string transport = with_transport_ && key.halo ? " " + halo_name(key) : "";
    return joined(key_fields(key),
                  {{"", "operation", key.op},
                   {"", "problem", problem_name(key) + unusual_settings(key) + transport}});
  }
  Row operator()(const CaseKey& key, const Row& figures) const {
    return joined(joined(work(key), {{"", "impl", key.impl}}), figures);
  }

  // Each group is the same work, done by several implementations.
  std::vector<Results> by_work(const Results& results) const {
    return with_transport_ ? grouped_across(results, &CaseKey::impl)
                           : grouped_across(results, &CaseKey::impl, &CaseKey::halo);
  }

 private:
  bool with_transport_;
};

}  // namespace twoclock
