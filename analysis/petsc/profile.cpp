#include "analysis/petsc/profile.hpp"

#include <algorithm>
#include <ranges>

#include "analysis/petsc/log_lines.hpp"

namespace twoclock {
namespace {

// Percentages are printed as whole numbers.
constexpr double kRounding = 0.005;

double middle_s(const LoggedRow& row) {
  const double ratio = row.time_ratio.value_or(1);
  return row.time_s.value_or(0) * (1 + (ratio >= 1 ? 1 / ratio : 0)) / 2;
}

// An excerpt does not give the time that its percentages refer to, but its largest rows do.
std::optional<double> whole_of(const Results& rows, std::optional<double> LoggedRow::* percent) {
  constexpr double kLeastUsefulPercent = 10;
  const LoggedRow* largest = nullptr;
  for (const Result* row : rows) {
    const LoggedRow& logged = *row->logged;
    if (logged.time_s &&
        logged.*percent >= (largest != nullptr ? largest->*percent : kLeastUsefulPercent))
      largest = &logged;
  }
  return largest != nullptr ? std::optional(100 * middle_s(*largest) / *(largest->*percent))
                            : std::nullopt;
}

double mean_of(const LoggedRow& row, std::optional<double> stage_s, std::optional<double> run_s) {
  const bool by_stage = row.stage_time_percent && stage_s;
  const auto percent = by_stage ? row.stage_time_percent : row.time_percent;
  const auto whole_s = by_stage ? stage_s : run_s;
  if (!percent || !whole_s) return middle_s(row);
  const double stated_s = *percent / 100 * *whole_s;
  if (!row.time_s) return stated_s;
  // Only the text has rounded percentages.
  const double slack_s = *percent == std::round(*percent) ? kRounding * *whole_s : 0;
  return std::clamp(std::clamp(middle_s(row), stated_s - slack_s, stated_s + slack_s),
                    2 * middle_s(row) - *row.time_s, *row.time_s);
}

double sum_of(const std::vector<EventNode>& nodes) {
  double sum_s = 0;
  for (const EventNode& node : nodes) sum_s += node.overlaps ? 0 : node.mean_s;
  return sum_s;
}

std::vector<EventNode> nested(std::vector<EventNode> nodes,
                              const std::vector<std::optional<int>>& parents) {
  std::vector<EventNode> outermost;
  for (int place = static_cast<int>(nodes.size()) - 1; place >= 0; --place) {
    std::ranges::stable_sort(nodes[place].inner, std::greater(), &EventNode::mean_s);
    (parents[place] ? nodes[*parents[place]].inner : outermost).push_back(std::move(nodes[place]));
  }
  std::ranges::stable_sort(outermost, std::greater(), &EventNode::mean_s);
  return outermost;
}

// Works out the tree of one stage from what is known of PETSc's events, and from what fits.
class Nester {
 public:
  Nester(std::vector<EventNode> nodes, std::optional<double> stage_s)
      : loose_(std::move(nodes)),
        stage_s_(stage_s.value_or(HUGE_VAL)),
        slack_s_(2 * kRounding * stage_s.value_or(0)) {}

  std::vector<EventNode> nest() {
    // From the innermost, so that each brings along those that it holds.
    std::ranges::stable_sort(loose_, std::less(),
                             [](const EventNode& node) { return find_event(node.row->op); });
    std::vector<EventNode> unplaced;
    while (!loose_.empty()) {
      EventNode node = std::move(loose_.back());
      loose_.pop_back();
      mark_overlaps(node);
      EventNode* parent = usual_parent(node);
      (parent != nullptr ? parent->inner : unplaced).push_back(std::move(node));
    }
    std::ranges::reverse(unplaced);
    std::ranges::stable_sort(unplaced, std::greater(), &EventNode::mean_s);
    for (EventNode& node : unplaced) place_by_size(std::move(node));
    return std::move(outermost_);
  }

 private:
  bool fits(const EventNode& node, const EventNode& parent, double taken_s = 0) const {
    const auto flops = [](const EventNode& one) { return one.row->logged->flops_on_busiest_rank; };
    return node.mean_s + taken_s <= 1.01 * parent.mean_s + (taken_s > 0 ? slack_s_ : 0) &&
           flops(node) <= 1.01 * flops(parent);
  }

  EventNode* usual_parent(const EventNode& node) {
    const KnownEvent* known = find_event(node.row->op);
    for (const std::string_view name : pieces_of(known != nullptr ? known->inside : "", ',')) {
      const auto parent =
          std::ranges::find_if(loose_, [&](const EventNode& one) { return one.row->op == name; });
      if (parent != loose_.end() && fits(node, *parent)) return &*parent;
    }
    return nullptr;
  }

  void mark_overlaps(EventNode& parent) const {
    std::ranges::stable_sort(parent.inner, std::greater(), &EventNode::mean_s);
    double taken_s = 0;
    for (EventNode& node : parent.inner) {
      node.overlaps = !fits(node, parent, taken_s);
      taken_s += node.overlaps ? 0 : node.mean_s;
    }
  }

  // The shortest event that could hold others, and has room for this one.
  EventNode* roomy_parent(std::vector<EventNode>& candidates, const EventNode& node) const {
    for (EventNode& parent : candidates | std::views::reverse) {
      if (!fits(node, parent)) continue;
      if (EventNode* deeper = roomy_parent(parent.inner, node)) return deeper;
      const Role role = role_of(parent.row->op);
      const bool can_hold = role == Role::unknown || role == Role::callback ||
                            role == Role::solver || role == Role::setup;
      const bool is_outer = role_of(node.row->op) == Role::solver && role != Role::unknown;
      if (can_hold && !is_outer && fits(node, parent, sum_of(parent.inner))) return &parent;
    }
    return nullptr;
  }

  // An event stands alone as long as the stage has the time and the flops for that.
  void place_by_size(EventNode node) {
    constexpr double kRoundedFlopPercent = 103;
    const double flop_percent = node.row->logged->stage_flop_percent.value_or(0);
    if (taken_s_ + node.mean_s <= stage_s_ + slack_s_ &&
        flop_percent_ + flop_percent <= kRoundedFlopPercent) {
      taken_s_ += node.mean_s;
      flop_percent_ += flop_percent;
    } else if (EventNode* parent = roomy_parent(outermost_, node)) {
      const auto place =
          std::ranges::upper_bound(parent->inner, node.mean_s, std::greater(), &EventNode::mean_s);
      parent->inner.insert(place, std::move(node));
      return;
    } else if (outermost_.empty()) {
      // It goes on through other stages.
      taken_s_ = node.mean_s;
    } else {
      node.overlaps = true;
    }
    outermost_.push_back(std::move(node));
  }

  std::vector<EventNode> loose_;
  double stage_s_;
  double slack_s_;
  std::vector<EventNode> outermost_;
  double taken_s_ = 0;
  double flop_percent_ = 0;
};

std::vector<EventNode> given_tree(const std::vector<LogPart>& tree, const Results& rows) {
  std::map<std::string_view, const Result*> by_name;
  for (const Result* row : rows) by_name[row->op] = row;
  std::vector<EventNode> nodes;
  std::vector<std::optional<int>> parents;
  for (const LogPart& part : tree) {
    if (!by_name.contains(part.name)) return {};
    nodes.push_back({by_name[part.name], part.time_s, part.time_s});
    parents.push_back(part.parent);
  }
  return nested(std::move(nodes), parents);
}

}  // namespace

double EventNode::own_s() const {
  double left_s = time_s.value_or(0);
  for (const EventNode& node : inner) left_s -= node.overlaps ? 0 : node.time_s.value_or(0);
  return std::max(left_s, 0.0);
}

double StageProfile::covered_s() const {
  return std::min(sum_of(events), time_s.value_or(HUGE_VAL));
}

std::optional<double> StageProfile::uncovered_s() const {
  const auto is_known = [](const EventNode& node) {
    return node.time_s || node.row->logged->time_percent;
  };
  return time_s && std::ranges::all_of(events, is_known) ? std::optional(*time_s - covered_s())
                                                         : std::nullopt;
}

Profile::Profile(const Record& record) : record_(&record) {
  for (const Result& row : record.results) {
    if (row.logged) rows_.push_back(&row);
  }
  const auto run_s = log().time_s ? log().time_s : whole_of(rows_, &LoggedRow::time_percent);
  for (const LogPart& stage : log().stages) stages_.push_back({stage.name, stage.time_s});
  std::map<std::string, std::size_t> places;
  for (const auto& [place, stage] : std::views::enumerate(stages_))
    places.emplace(stage.name, place);
  for (const Results& own : grouped(rows_, &Result::stage)) {
    const std::string name = own.front()->stage.value_or("");
    if (places.emplace(name, stages_.size()).second) stages_.push_back({name, std::nullopt});
    StageProfile& stage = stages_[places[name]];
    const auto stage_s =
        stage.time_s ? stage.time_s : whole_of(own, &LoggedRow::stage_time_percent);
    std::vector<EventNode> nodes;
    for (const Result* row : own)
      nodes.push_back(
          {row, row->logged->time_s, means_s_[row] = mean_of(*row->logged, stage_s, run_s)});
    stage.events =
        log().tree.empty() ? Nester(std::move(nodes), stage_s).nest() : given_tree(log().tree, own);
  }
}

double Profile::total_s() const {
  if (log().time_s) return *log().time_s;
  double sum_s = 0;
  for (const StageProfile& stage : stages_) {
    for (const EventNode& node : stage.events) sum_s += node.overlaps ? 0 : most_s(*node.row);
  }
  return sum_s;
}

double Profile::covered_s() const {
  double sum_s = 0;
  for (const StageProfile& stage : stages_) sum_s += stage.covered_s();
  return sum_s;
}

double Profile::most_s(const Result& row) const { return row.logged->time_s.value_or(mean_s(row)); }

template <class Chosen>
Results Profile::longest_first(const Chosen& is_chosen) const {
  Results chosen(std::from_range, rows_ | std::views::filter(is_chosen));
  std::ranges::stable_sort(chosen, std::greater(), [&](const Result* row) { return most_s(*row); });
  return chosen;
}

Results Profile::named(std::string_view name) const {
  return longest_first([&](const Result* row) { return row->op == name; });
}

Results Profile::with_role(Role role) const {
  return longest_first([&](const Result* row) { return role_of(row->op) == role; });
}

const Result* Profile::beside(const Result& row, std::string_view name) const {
  const auto found = std::ranges::find_if(
      rows_, [&](const Result* other) { return other->op == name && other->stage == row.stage; });
  return found != rows_.end() ? *found : nullptr;
}

Results Profile::setups() const {
  Results longest;
  for (const Results& of_a_stage : grouped(with_role(Role::setup), &Result::stage))
    longest.push_back(of_a_stage.front());
  return longest;
}

std::vector<LevelCost> Profile::levels() const {
  std::map<int, LevelCost> levels;
  for (const Result* row : rows_) {
    const auto level = multigrid_level_of(row->op);
    if (!level) continue;
    LevelCost& cost = levels.try_emplace(*level, *level).first->second;
    cost.time_s += most_s(*row);
    cost.flops += row->logged->flops_on_busiest_rank;
  }
  return {std::from_range, levels | std::views::values};
}

bool Profile::has_option(std::string_view part) const {
  return std::ranges::any_of(log().options,
                             [&](const std::string& option) { return option.contains(part); });
}

bool Profile::ran_on_gpu() const {
  return std::ranges::any_of(rows_, [](const Result* row) {
    return row->logged->gpu_flop_percent > 0 || row->logged->copies_to_gpu > 0;
  });
}

}  // namespace twoclock
