#pragma once

// Where the time of a log goes. PETSc's table is flat although its events nest, so its times cannot
// simply be added up.

#include <optional>
#include <string>
#include <vector>

#include "analysis/cases/cases.hpp"
#include "analysis/petsc/events.hpp"

namespace twoclock {

struct EventNode {
  const Result* row;
  // The slowest rank's; nothing where the log says n/a.
  std::optional<double> time_s;
  // The ranks' mean, as far as the log's rounded percentages give it.
  double mean_s = 0;
  // It shares time with larger events beside it, and so is left out of their sum.
  bool overlaps = false;
  // The longest first.
  std::vector<EventNode> inner = {};

  // Outside the inner events that have a time, by the slowest ranks.
  double own_s() const;
};

struct StageProfile {
  std::string name;
  // Nothing in an excerpt.
  std::optional<double> time_s;
  std::vector<EventNode> events = {};

  double covered_s() const;
  // Nothing unless the stage and all its events have a time or a share.
  std::optional<double> uncovered_s() const;
};

struct LevelCost {
  int level;
  double time_s = 0;
  double flops = 0;
};

// It points into the record.
class Profile {
 public:
  explicit Profile(const Record& record);

  const Record& record() const { return *record_; }
  const LogSummary& log() const { return *record_->log; }
  const Results& rows() const { return rows_; }
  const std::vector<StageProfile>& stages() const { return stages_; }

  // Of the run, or of an excerpt's events.
  double total_s() const;
  double covered_s() const;
  double mean_s(const Result& row) const { return means_s_.at(&row); }
  // What a row can have cost. Where it has no time, its share of the run still bounds what the host
  // spent in it.
  double most_s(const Result& row) const;

  // The rows of this name in all stages, the longest first.
  Results named(std::string_view name) const;
  Results with_role(Role role) const;
  const Result* beside(const Result& row, std::string_view name) const;
  // The longest of the rows that make up the preconditioner's set-up, in each stage.
  Results setups() const;
  // The coarsest first. Empty unless the log was made with -pc_mg_log.
  std::vector<LevelCost> levels() const;
  bool has_option(std::string_view part) const;
  bool ran_on_gpu() const;

 private:
  template <class Chosen>
  Results longest_first(const Chosen& is_chosen) const;

  const Record* record_;
  Results rows_;
  std::map<const Result*, double> means_s_;
  std::vector<StageProfile> stages_;
};

// Calls `visit(node, depth)` for each node, before those inside it.
void for_each_node(const std::vector<EventNode>& nodes, const auto& visit, int depth = 0) {
  for (const EventNode& node : nodes) {
    visit(node, depth);
    for_each_node(node.inner, visit, depth + 1);
  }
}

}  // namespace twoclock
