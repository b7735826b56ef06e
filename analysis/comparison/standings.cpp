#include "analysis/comparison/standings.hpp"

#include <cmath>
#include <ranges>
#include <set>

#include "analysis/comparison/verdict.hpp"
#include "analysis/output/text_table.hpp"

namespace twoclock {
namespace {

std::string who_is_faster(const std::string& one, const std::string& other, double ratio) {
  // Launches of one build differ by this much.
  constexpr double kTie = 1.05;
  if (std::max(ratio, 1 / ratio) < kTie)
    return std::format("{} and {} are about as fast", other, one);
  return ratio > 1 ? std::format("{} is {} times as fast as {}", one, figure(ratio), other)
                   : std::format("{} is {} times as fast as {}", other, figure(1 / ratio), one);
}

}  // namespace

Standings::Standings(const std::vector<Run>& runs, Statistic statistic)
    : runs_(runs), statistic_(statistic) {
  for (const Run& run : runs) names_[side_of(run)] = run.context().machine;
  const bool is_one_machine = std::ranges::all_of(
      runs, [&](const Run& run) { return is_same_machine(run.context(), runs.front().context()); });
  if (!is_one_machine &&
      std::set(std::from_range, names_ | std::views::values).size() == names_.size())
    return;
  for (const Run& run : runs) names_[side_of(run)] = has_several_paths_ ? run.origin : run.label;
}

std::size_t Standings::side_of(const Run& run) const {
  return has_several_paths_ ? run.argument : &run - runs_.data();
}

void Standings::add(const Pairing& pairing, const Match& match) {
  const Result& base = *match.base->front();
  Contest& contest = contests_[base.work().without(&CaseKey::halo, &CaseKey::stage)];
  enter(contest, *pairing.base, *match.base, base, /*is_unlike=*/false);
  enter(contest, *pairing.other, *match.other, base, match.likeness == Likeness::unlike);
}

void Standings::enter(Contest& contest, const Run& run, const Results& launches, const Result& base,
                      bool is_unlike) const {
  const auto time_s = median_time_s(launches, statistic_);
  if (!time_s) return;
  const Result& result = *launches.front();
  // Measured cases also match where each GPU has the same work, and more GPUs do more of it.
  const double size =
      (is_unlike || !statistic_.is_mean) && base.bytes > 0
          ? static_cast<double>(result.bytes.value_or(0)) / static_cast<double>(*base.bytes)
          : 1;
  const Entry entry{&run, &result, *time_s, size / *time_s, is_unlike};
  Entry& best = contest.emplace(side_of(run), entry).first->second;
  if (entry.speed > best.speed) best = entry;
}

std::vector<std::string> Standings::sentences() const {
  struct Ratios {
    std::vector<double> whole;
    std::vector<double> per_device;
    bool problems_differ = false;
  };
  std::map<std::pair<std::size_t, std::string>, Ratios> by_side_and_operation;
  for (const auto& [work, contest] : contests_) {
    for (const auto& [side, entry] : contest) {
      if (side == 0 || !contest.contains(0)) continue;
      Ratios& ratios = by_side_and_operation[{side, work.op}];
      ratios.problems_differ |= entry.has_another_problem;
      ratios.whole.push_back(entry.speed / contest.at(0).speed);
      ratios.per_device.push_back(entry.speed_per_device() / contest.at(0).speed_per_device());
    }
  }
  std::vector<std::string> sentences;
  for (const auto& [key, ratios] : by_side_and_operation) {
    const auto verdict = [&](const auto& of) {
      return who_is_faster(names_.at(key.first), names_.at(0), std::exp(mean_logarithm(of)));
    };
    const std::string whole = verdict(ratios.whole);
    const std::string per_device = verdict(ratios.per_device);
    std::string& sentence = sentences.emplace_back(std::format(
        "{}: {}{}.{}", key.second, whole,
        ratios.whole.size() > 1 ? std::format(", over {} problems", ratios.whole.size()) : "",
        per_device == whole ? "" : std::format(" For each GPU or CPU node, {}.", per_device)));
    if (ratios.problems_differ) sentence += " The problems differ, so this is by bytes a second.";
  }
  return sentences;
}

Table Standings::table() const {
  Table table{"fastest", std::format("Each side at its best ({} times), and its speed against {}",
                                     statistic_.name(), names_.at(0))};
  for (const auto& [work, contest] : contests_) {
    if (contest.size() < 2 || !contest.contains(0)) continue;
    for (const auto& [side, entry] : contest) {
      table.rows.push_back(
          {{"op", "operation", work.op},
           {"problem", "problem", problem_name(*entry.result) + unusual_settings(work)},
           {"side", "where", names_.at(side)},
           {"by", "by", entry.result->stage.value_or(contender_name(*entry.result))},
           {"devices", "GPUs or\nnodes", devices_for(*entry.result, entry.run->context())},
           {"time_us", "time\nus", microseconds(entry.time_s)},
           {"speed", "speed", number(entry.speed / contest.at(0).speed)},
           {"speed_per_device", "speed\nfor each",
            number(entry.speed_per_device() / contest.at(0).speed_per_device())}});
    }
  }
  return table;
}

}  // namespace twoclock
