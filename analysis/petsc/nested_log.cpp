// The two forms of -log_view that hold a tree: ascii_xml and ascii_flamegraph.

#include <algorithm>
#include <format>
#include <map>
#include <pugixml.hpp>

#include "analysis/petsc/log_lines.hpp"
#include "analysis/petsc/petsc_log.hpp"
#include "parallel/errors.hpp"

namespace twoclock {
namespace {

constexpr int kDeepest = 200;

void require_depth(std::int64_t depth) {
  if (depth > kDeepest)
    throw InputError(std::format("its events nest more than {} deep", kDeepest));
}

// What the tree says of one place, apart from its mean time.
struct Figures {
  double least_s = 0;
  double most_s = 0;
  std::optional<double> calls = std::nullopt;
  // For each rank.
  double flops = 0;
  double reductions = 0;
};

// An event gets one row, for all its places that do not lie inside itself.
void add_rows(const std::vector<Figures>& figures, PetscLog& log) {
  const auto& tree = log.summary.tree;
  std::map<std::string, std::pair<double, Figures>> sums;
  for (const auto& [part, own] : std::views::zip(tree, figures)) {
    auto outer = part.parent;
    while (outer && tree[*outer].name != part.name) outer = tree[*outer].parent;
    if (outer) continue;
    auto& [mean_s, sum] = sums[part.name];
    mean_s += part.time_s;
    sum = {sum.least_s + own.least_s, sum.most_s + own.most_s,
           own.calls.transform([&](double calls) { return calls + sum.calls.value_or(0); }),
           sum.flops + own.flops, sum.reductions + own.reductions};
  }
  const double total_s = log.summary.time_s.value_or(0);
  if (sums.empty() || !(total_s > 0)) throw InputError("this log has no event with a time");
  log.summary.stages = {{kMainStage, total_s}};
  for (const auto& [name, entry] : sums) {
    const auto& [mean_s, sum] = entry;
    LogEvent& event = log.events.emplace_back(name, kMainStage);
    event.row.time_s = sum.most_s;
    event.row.time_percent = event.row.stage_time_percent = 100 * mean_s / total_s;
    if (!sum.calls) continue;
    event.count = std::max(std::llround(std::min(*sum.calls, 1e15)), 1LL);
    event.row.time_ratio = sum.least_s > 0 ? sum.most_s / sum.least_s : 0;
    event.row.flops_on_busiest_rank = sum.flops;
    event.row.reductions = sum.reductions;
    if (sum.most_s > 0) event.total_mflops = 1e-6 * sum.flops * log.ranks.value_or(1) / sum.most_s;
  }
}

// A figure is one value, or the ranks' mean, least and most.
double figure_of(pugi::xml_node figure, const char* which = "avgvalue", double otherwise = 0) {
  const pugi::xml_node value = figure.child(figure.child("value").empty() ? which : "value");
  return amount_in(trimmed(value.child_value())).value_or(otherwise);
}

// Times are percentages of the run, and calls are counted for each call of the parent.
void add_events(pugi::xml_node list, std::optional<int> parent, int depth, PetscLog& log,
                std::vector<Figures>& figures) {
  require_depth(depth);
  const double percent_s = log.summary.time_s.value_or(0) / 100;
  for (const pugi::xml_node event : list.children("event")) {
    const std::string name(trimmed(event.child_value("name")));
    if (name == "self" || name == "other") continue;
    const pugi::xml_node time = event.child("time");
    const double mean_s = percent_s * figure_of(time);
    log.summary.tree.push_back({name, mean_s, parent});
    figures.push_back(
        {percent_s * figure_of(time, "minvalue"), percent_s * figure_of(time, "maxvalue"),
         figure_of(event.child("ncalls"), "maxvalue", 1) * (parent ? *figures[*parent].calls : 1),
         1e6 * figure_of(event.child("mflops")) * mean_s,
         figure_of(event.child("nreductsps")) * mean_s});
    add_events(event.child("events"), static_cast<int>(figures.size()) - 1, depth + 1, log,
               figures);
  }
}

}  // namespace

std::optional<PetscLog> read_xml_log(std::string_view content) {
  const std::size_t start = content.find("<petscroot");
  if (start == std::string_view::npos) return std::nullopt;
  constexpr std::string_view kEnd = "</petscroot>";
  content.remove_prefix(start);
  if (!content.contains(kEnd)) throw InputError("this XML log is cut short");
  pugi::xml_document document;
  if (const auto parsed = document.load_buffer(content.data(), content.find(kEnd) + kEnd.size());
      !parsed)
    throw InputError(
        std::format("not valid XML, at byte {}: {}", start + parsed.offset, parsed.description()));
  const pugi::xml_node root = document.child("petscroot");
  const pugi::xml_node run = root.child("runspecification");
  PetscLog log;
  log.host = trimmed(run.child_value("hostname"));
  if (const int ranks = run.child("nprocesses").text().as_int(); ranks > 0) log.ranks = ranks;
  const std::string_view build = run.child_value("petscbuildoptions");
  log.debug = build.contains("Debug");
  log.summary.is_complex = build.contains("Complex");
  log.scalar_bytes = (build.contains("Single")      ? 4
                      : build.contains("Quadruple") ? 16
                                                    : 8) *
                     (log.summary.is_complex ? 2 : 1);
  log.index_bytes = build.contains("Int64") ? 8 : 4;
  log.summary.time_s = amount_in(trimmed(root.child("timertree").child_value("totaltime")));
  log.summary.flops = 1e6 * figure_of(root.child("globalperformance").child("mflop"), "total");
  std::vector<Figures> figures;
  add_events(root.child("timertree"), std::nullopt, 0, log, figures);
  add_rows(figures, log);
  return log;
}

// Each line is a path, and the microseconds spent there outside any inner event.
std::optional<PetscLog> read_flame_graph(std::string_view content) {
  PetscLog log;
  auto& tree = log.summary.tree;
  std::map<std::pair<std::optional<int>, std::string_view>, int> places;
  double total_s = 0;
  // The program's own output may come first, where PETSc prints to standard output.
  const bool is_in_output = content.contains("Main Stage;");
  if (!content.contains(';')) return std::nullopt;
  for (const std::string_view given : pieces_of(content, '\n')) {
    const std::string_view line = trimmed(given);
    if (line.empty() || (is_in_output && !line.starts_with(kMainStage))) continue;
    const std::size_t space = line.find_last_of(" \t");
    const auto microseconds = amount_in(line.substr(space + 1));
    if (space == std::string_view::npos || !microseconds || line.contains("e+0"))
      return std::nullopt;
    require_depth(std::ranges::count(line, ';'));
    total_s += 1e-6 * *microseconds;
    std::optional<int> place;
    for (const std::string_view name : pieces_of(line.substr(0, space), ';')) {
      if (!place && trimmed(name) == kMainStage) continue;
      const auto [known, is_new] = places.try_emplace({place, trimmed(name)}, tree.size());
      if (is_new) tree.push_back({std::string(trimmed(name)), 0, place});
      tree[*(place = known->second)].time_s += 1e-6 * *microseconds;
    }
  }
  if (tree.empty()) return std::nullopt;
  log.summary.time_s = total_s;
  const auto alike = [](const LogPart& part) { return Figures{part.time_s, part.time_s}; };
  add_rows({std::from_range, tree | std::views::transform(alike)}, log);
  return log;
}

}  // namespace twoclock
