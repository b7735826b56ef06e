#pragma once

#include "analysis/cases/statistic.hpp"
#include "analysis/comparison/matching.hpp"
#include "analysis/output/document.hpp"

namespace twoclock {

// Which side of a comparison is faster at what, each at its best. A side is one path on the command
// line, or one run where all came from one path.
class Standings {
 public:
  Standings(const std::vector<Run>& runs, Statistic statistic);

  void add(const Pairing& pairing, const Match& match);

  // One sentence for each operation and side.
  std::vector<std::string> sentences() const;
  Table table() const;

 private:
  struct Entry {
    const Run* run;
    const Result* result;
    double time_s;
    // Calls a second, as if the problem were as large as in the first run.
    double speed;
    bool has_another_problem;

    double speed_per_device() const { return speed / devices_for(*result, run->context()); }
  };
  // The best entry of each side.
  using Contest = std::map<std::size_t, Entry>;

  std::size_t side_of(const Run& run) const;
  void enter(Contest& contest, const Run& run, const Results& launches, const Result& base,
             bool is_unlike) const;

  const std::vector<Run>& runs_;
  Statistic statistic_;
  bool has_several_paths_ = runs_.front().argument != runs_.back().argument;
  std::map<std::size_t, std::string> names_;
  std::map<CaseKey, Contest> contests_;
};

}  // namespace twoclock
