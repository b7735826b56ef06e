#pragma once

#include "analysis/findings/findings.hpp"
#include "analysis/output/text_table.hpp"
#include "analysis/petsc/profile.hpp"

namespace twoclock {

// A finding must be able to save this share of the time that the events cover.
inline constexpr double kWorthAFinding = 0.05;

// What the findings on a PETSc log have in common.
class LogObserver : protected Observer {
 protected:
  explicit LogObserver(const Profile& profile)
      : profile_(profile), covered_s_(profile.covered_s()) {}

  bool matters(double time_s, double share = kWorthAFinding) const {
    return time_s > 0 && time_s >= share * covered_s_;
  }

  // The rows whose figures can be believed.
  Results trusted(Results rows) const {
    std::erase_if(rows, [](const Result* row) {
      return row->logged->in_doubt || row->logged->possible_gpu_mflops;
    });
    return rows;
  }

  double sum_s(const Results& rows) const {
    double sum_s = 0;
    for (const Result* row : rows) sum_s += profile_.most_s(*row);
    return std::min(sum_s, profile_.total_s());
  }

  // The stage is named where there is a choice.
  std::string name(const Result& row) const {
    return profile_.stages().size() > 1 ? short_name(row) : row.op;
  }

  // Such as "33.0 of 60.0 s".
  std::string amount(double time_s, const Result* row = nullptr) const {
    const char* about = row != nullptr && !row->logged->time_s ? "about " : "";
    return profile_.log().time_s
               ? std::format("{}{} of {} s", about, figure(time_s), figure(profile_.total_s()))
               : std::format("{}{} s", about, figure(time_s));
  }
  std::string amount(const Result& row) const { return amount(profile_.most_s(row), &row); }

  // A cause shows in every event that encloses it. This is the shortest of `rows` that holds most
  // of the longest one's time.
  const Result* innermost(Results rows) const {
    constexpr double kMost = 0.7;
    const auto size = [&](const Result* row) {
      return std::pair(profile_.most_s(*row), role_of(row->op) == Role::solver);
    };
    std::ranges::stable_sort(rows, std::greater(), size);
    const Result* found = rows.empty() ? nullptr : rows.front();
    for (const Result* row : rows) {
      const Role role = role_of(found->op);
      const bool encloses = role == Role::solver || role == Role::callback || role == Role::unknown;
      if (encloses && row->stage == found->stage &&
          profile_.most_s(*row) >= kMost * profile_.most_s(*found))
        found = row;
    }
    return found;
  }

  const Profile& profile_;
  double covered_s_;
};

std::vector<Observation> observe_waiting_in_log(const Profile& profile);
std::vector<Observation> observe_gpu_in_log(const Profile& profile);

}  // namespace twoclock
