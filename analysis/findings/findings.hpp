#pragma once

#include <format>
#include <vector>

#include "harness/record.hpp"

namespace twoclock {

// A finding before it is ranked.
struct Observation {
  Finding finding;
  // The case that it is about, if it is about one.
  const Result* result = nullptr;
};

class Observer {
 protected:
  template <class... Values>
  void note(const char* id, std::optional<double> at_stake_s, const Result* result,
            std::format_string<Values...> words, Values&&... values) {
    seen_.push_back(
        {{id, std::format(words, std::forward<Values>(values)...), at_stake_s}, result});
  }

  std::vector<Observation> seen_;
};

// In place of the time at stake, for what makes the figures themselves wrong. That is ranked first.
inline constexpr std::optional<double> kInvalidates = std::nullopt;

// These depend on the record alone.
std::vector<Observation> observe_run(const Record& record);
std::vector<Observation> observe_choices(const Record& record);
std::vector<Observation> observe_log(const Record& record);
std::vector<Observation> observe(const Record& record);

// The observation of each kind with the most time at stake, in that order.
std::vector<Finding> summarize_findings(std::vector<Observation> observations);

// Replaces the record's findings and those of each case.
void derive_findings(Record& record);

}  // namespace twoclock
