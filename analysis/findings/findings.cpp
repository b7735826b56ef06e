#include "analysis/findings/findings.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/cases/cases.hpp"
#include "analysis/output/text_table.hpp"

namespace twoclock {

std::vector<Observation> observe(const Record& record) {
  return record.context.source == kMeasured ? observe_run(record) : observe_log(record);
}

std::vector<Finding> summarize_findings(std::vector<Observation> observations) {
  // A remark on the whole record comes before the same on single cases.
  std::ranges::stable_sort(observations, std::greater(), [](const Observation& seen) {
    return std::pair(seen.finding.at_stake_s.value_or(HUGE_VAL), seen.result == nullptr);
  });
  std::map<std::string, std::set<CaseKey>> cases;
  for (const Observation& seen : observations)
    cases[seen.finding.id].insert(seen.result != nullptr ? seen.result->without(&CaseKey::halo)
                                                         : CaseKey());
  std::vector<Finding> findings;
  for (const Observation& seen : observations) {
    const auto alike = cases.extract(seen.finding.id);
    if (!alike) continue;
    // One that is about the whole record already speaks for its cases.
    const auto more =
        seen.result == nullptr ? 0 : static_cast<std::int64_t>(alike.mapped().size()) - 1;
    findings.push_back(seen.finding);
    if (more > 0)
      findings.back().text += std::format(
          " (Also in {}.)", counted(more, seen.finding.event ? "other row" : "other case"));
  }
  return findings;
}

void derive_findings(Record& record) {
  const auto observations = observe(record);
  for (Result& result : record.results) result.findings.clear();
  for (const Observation& seen : observations) {
    if (seen.result != nullptr)
      record.results[seen.result - record.results.data()].findings.push_back(seen.finding);
  }
  record.findings = summarize_findings(observations);
}

}  // namespace twoclock
